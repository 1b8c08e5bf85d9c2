import { CoppiceError, usage } from "../errors.js";
import { conversant, type DefinedActor, defineActor } from "../model/actor.js";
import type { DeliveryPolicy } from "../model/delivery-policy.js";
import type { ParamValues } from "../model/params.js";
import type { Policy } from "../model/policy.js";
import type { Protocol } from "../model/protocol.js";
import type { floorActors } from "../protocols/floor/built-ins.js";
import { importDefault, importExports, isModulePath, isNamed, type PinnedModule, pinModule } from "./modules.js";

/** A built-in's name, the path or URL of a module whose default export is a definition, or the definition itself. */
export type Source<Definition> = string | URL | Definition;

/** A protocol of either kind: its `kind` is "protocol" for guarded rules, and "actor" for a message actor. */
export type Definition = Protocol | DefinedActor;

type Catalogue<Definition> = Readonly<Record<string, () => Promise<Definition>>>;

const protocols: Catalogue<Protocol> = {
  election: async () => (await import("../protocols/election.js")).election,
  "token-ring": async () => (await import("../protocols/token-ring.js")).tokenRing,
  herman: async () => (await import("../protocols/herman.js")).herman,
  "shortest-path": async () => (await import("../protocols/shortest-path.js")).shortestPath,
  matching: async () => (await import("../protocols/matching.js")).matching,
  "id-election": async () => (await import("../protocols/id-election.js")).idElection,
  "bfs-tree": async () => (await import("../protocols/bfs-tree.js")).bfsTree,
  "bfs-election": async () => (await import("../protocols/bfs-election.js")).bfsElection,
};

const floorActor = (name: keyof typeof floorActors) => async (): Promise<DefinedActor> =>
  (await import("../protocols/floor/built-ins.js")).floorActors[name];

const actors: Catalogue<DefinedActor> = {
  acp: floorActor("acp"),
  raymond: floorActor("raymond"),
  "raymond-piggybacked": floorActor("raymond-piggybacked"),
  central: floorActor("central"),
};

const policies: Catalogue<Policy> = {
  fifo: async () => (await import("../policies/fifo.js")).fifo,
  lifo: async () => (await import("../policies/lifo.js")).lifo,
  random: async () => (await import("../policies/random.js")).random,
  "round-robin": async () => (await import("../policies/round-robin.js")).roundRobin,
  greedy: async () => (await import("../policies/greedy.js")).greedy,
  independent: async () => (await import("../policies/sets.js")).independent,
  maximal: async () => (await import("../policies/sets.js")).maximal,
  distributed: async () => (await import("../policies/sets.js")).distributed,
  synchronous: async () => (await import("../policies/sets.js")).synchronous,
};

const deliveryPolicies: Catalogue<DeliveryPolicy> = {
  time: async () => (await import("../policies/delivery.js")).time,
  random: async () => (await import("../policies/delivery.js")).random,
  "newest-first": async () => (await import("../policies/delivery.js")).newestFirst,
  pct: async () => (await import("../policies/delivery.js")).pct,
};

const builtIns = new WeakSet<object>();

/** A user's protocol may share a built-in's name, so the name does not tell. */
export function isBuiltIn(protocol: Definition): boolean {
  return builtIns.has(protocol);
}

export function notRules(code: "USAGE" | "BAD_DEFINITION", name: string): CoppiceError {
  const tools = "coppice run, verify and fuzz take those, and in the library simulateActors, explore and fuzz";
  return new CoppiceError(code, `${name} is a message actor, where a rule protocol is needed: ${tools}`);
}

export async function exportedActors(module: PinnedModule): Promise<DefinedActor[]> {
  const exported = Object.values(Object(await importExports(module)));
  return exported.filter((value) => Object(value).kind === "actor").map((actor) => defineActor(actor as DefinedActor));
}

/** An actor may be a plain object, which `defineActor` then checks. */
export function definitionKind(exported: object): unknown {
  return Reflect.get(exported, "kind") ?? ("init" in exported ? "actor" : undefined);
}

async function load<Loaded extends { readonly kind: string }>(
  kinds: readonly Loaded["kind"][],
  catalogue: Catalogue<Loaded>,
  source: Source<Loaded> | PinnedModule,
): Promise<Loaded> {
  if (typeof source === "string" && !isModulePath(source)) {
    if (Object.hasOwn(catalogue, source)) {
      const definition = await catalogue[source]();
      builtIns.add(definition);
      return definition;
    }
    if (Object.is(catalogue, protocols) && Object.hasOwn(actors, source)) throw notRules("USAGE", source);
    const known = Object.keys(catalogue).join(", ");
    const advice = source.includes(":")
      ? "parameters are written as in distributed:p=0.3"
      : `give one of ${known}, or a module's path`;
    usage(`there is no ${kinds[0]} called ${source}: ${advice}`);
  }
  const isModule = isNamed(source) || "files" in Object(source);
  const module = isNamed(source) ? pinModule(source) : (source as PinnedModule);
  const found = Object(isModule ? await importDefault(module) : source);
  const kind = definitionKind(found);
  if (kind === "actor" && Object.is(catalogue, protocols)) throw notRules("BAD_DEFINITION", found.name ?? "this");
  if (kinds.includes(kind as string)) {
    if (kind !== "actor") return found;
    const converses = isModule && (await exportedActors(module)).some((other) => other.converses);
    return (converses ? conversant(defineActor(found)) : defineActor(found)) as unknown as Loaded;
  }
  const definers = kinds.map((kind) => `define${kind[0].toUpperCase()}${kind.slice(1)}`).join(" or ");
  const what = isModule
    ? `the default export of ${(source as PinnedModule).path ?? source}`
    : `the ${kinds[0]} must be a name, a path or a definition, and this`;
  const advice = isModule ? `: write "export default ${definers.split(" ")[0]}({ ... })"` : "";
  throw new CoppiceError("BAD_DEFINITION", `${what} is not the result of ${definers}${advice}`);
}

export function loadProtocol(source: Source<Protocol> | PinnedModule): Promise<Protocol> {
  return load(["protocol"], protocols, source);
}

export function loadActor(source: Source<DefinedActor> | PinnedModule): Promise<DefinedActor> {
  return load(["actor"], actors, source);
}

export function loadDefinition(source: Source<Definition> | PinnedModule): Promise<Definition> {
  return load<Definition>(["protocol", "actor"], { ...protocols, ...actors }, source);
}

/** Whether a source is a message actor. A rule protocol runs on workers, so this spares loading it here if it can. */
export async function isActor(source: string | URL): Promise<boolean> {
  if (typeof source === "string" && Object.hasOwn(protocols, source)) return false;
  const module = typeof source === "string" && !isModulePath(source) ? undefined : pinModule(source);
  const mentions = (word: string): boolean | undefined => module?.files.some(({ text }) => text.includes(word));
  if (mentions("defineProtocol(") && !mentions("defineActor")) return false;
  return (await loadDefinition(module ?? source)).kind === "actor";
}

/** A policy with the parameters that were given for it. */
export interface ChosenPolicy<Definition = Policy> {
  readonly definition: Definition;
  readonly params: ParamValues;
}

/** Splits `distributed:p=0.3` or `mine.ts:k=2,fair=true` into the name or path, and the parameters. */
export function splitPolicy<Other = never>(
  text: string | Other,
): { readonly source: string | Other; readonly params: ParamValues } {
  if (typeof text !== "string") return { source: text, params: {} };
  const [, source = text, list] = text.match(/^(.+):(\w+=[^,:/\\]*(?:,\w+=[^,:/\\]*)*)$/) ?? [];
  return { source, params: Object.fromEntries(list?.split(",").map((pair) => pair.split("=")) ?? []) };
}

type GivenPolicy = Source<Policy | DeliveryPolicy> | PinnedModule;

/** Loads a policy from `own` or from a module, and refuses one that is for the other kind of protocol. */
async function choose(
  own: Catalogue<Policy | DeliveryPolicy>,
  given: GivenPolicy,
  params: ParamValues,
): Promise<ChosenPolicy<Policy | DeliveryPolicy>> {
  const { source, params: written } = splitPolicy(given);
  const other = own === policies ? deliveryPolicies : policies;
  const isOthers = typeof source === "string" && !Object.hasOwn(own, source) && Object.hasOwn(other, source);
  const definition = await load<Policy | DeliveryPolicy>(["policy"], isOthers ? other : own, source);
  const delivers = definition.scope === "delivery";
  if (delivers === (own === deliveryPolicies)) return { definition, params: { ...written, ...params } };
  const [meant, wanted, scope] = delivers
    ? ["message actors", "a rule protocol", '"shard", "graph" or "node"']
    : ["rule protocols", "an actor", '"delivery"'];
  const advice = `${wanted} takes ${Object.keys(own).join(", ")}, or a policy whose scope is ${scope}`;
  usage(`the policy ${definition.name} is for ${meant}: ${advice}`);
}

export function loadPolicy(given: Source<Policy> | PinnedModule, params: ParamValues = {}): Promise<ChosenPolicy> {
  return choose(policies, given, params) as Promise<ChosenPolicy>;
}

export function loadDeliveryPolicy(
  given: Source<DeliveryPolicy> | PinnedModule,
  params: ParamValues = {},
): Promise<ChosenPolicy<DeliveryPolicy>> {
  return choose(deliveryPolicies, given, params) as Promise<ChosenPolicy<DeliveryPolicy>>;
}

/** A policy as it would be typed, with its parameters. */
export function policyLabel(name: string, params: ParamValues): string {
  const pairs = Object.entries(params).map(([param, value]) => `${param}=${value}`);
  return pairs.length === 0 ? name : `${name}:${pairs.join(",")}`;
}
