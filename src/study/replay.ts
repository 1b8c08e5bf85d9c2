import { CoppiceError, usage } from "../errors.js";
import { Malformed } from "../graph/malformed.js";
import { checkKnown } from "../known-options.js";
import { type Definition, loadDefinition, type Source } from "../runtime/definitions.js";
import { isModulePath } from "../runtime/modules.js";
import type { ActorFindings, ActorWatcher } from "../runtime/trace/actor-audit.js";
import { type Audit, type Line, type ReadOptions, readTrace, type Verdict } from "../runtime/trace/reader.js";
import type { RuleFindings, RuleWatcher } from "../runtime/trace/rule-audit.js";
import type { FloorFindings } from "./floor/audit.js";

export interface ReplayOptions extends ReadOptions {
  /** Needed for a trace of your own protocol or actor: a replay never loads code that a trace names. */
  readonly protocol?: Source<Definition>;
  /** Needed for a trace of actors whose config JSON could not hold. */
  readonly config?: unknown;
}

interface Findings {
  readonly rules: RuleFindings;
  readonly actors: ActorFindings;
  readonly floor: FloorFindings;
}

export type TraceKind = keyof Findings;

/** Its `kind` says which kind of trace it was. */
export type ReplayResult<Kind extends TraceKind = "rules"> = Verdict & Findings[Kind];

export interface Watchers {
  readonly rules: RuleWatcher;
  readonly actors: ActorWatcher;
}

async function definitionOf<Kind extends Definition["kind"]>(
  kind: Kind,
  { protocol: name, builtIn }: { readonly protocol: string; readonly builtIn: boolean },
  given: ReplayOptions["protocol"],
): Promise<Extract<Definition, { kind: Kind }>> {
  const subject = `the trace is of ${JSON.stringify(name)}`;
  if (given === undefined && (!builtIn || isModulePath(name))) {
    const advice = "give its module with --protocol, since a replay never loads code that a trace names";
    usage(`${subject}, which is not built in: ${advice}`);
  }
  const definition = await loadDefinition(given ?? name);
  if (definition.name !== name) throw new CoppiceError("MISMATCH", `${subject}, not of ${definition.name}`);
  if (definition.kind === kind) return definition as Extract<Definition, { kind: Kind }>;
  throw new CoppiceError("MISMATCH", `${subject} as ${kind === "actor" ? "a message actor" : "a rule protocol"}`);
}

async function auditFor(line: Line, options: ReplayOptions, watchers?: Watchers): Promise<Audit<Findings[TraceKind]>> {
  if (line.kind === "rules") {
    const { RuleAudit } = await import("../runtime/trace/rule-audit.js");
    const { parseRuleHeader } = await import("../runtime/trace/rule-schema.js");
    const header = parseRuleHeader(line);
    return new RuleAudit(await definitionOf("protocol", header, options.protocol), header, watchers?.rules);
  }
  if (line.kind === "actors") {
    const { ActorAudit, parseActorHeader } = await import("../runtime/trace/actor-audit.js");
    const header = parseActorHeader(line);
    const actor = await definitionOf("actor", header, options.protocol);
    return new ActorAudit(actor, header, options.config, watchers?.actors);
  }
  if (line.kind !== "floor")
    throw new Malformed("it is not the header of a trace: its kind must be rules, actors or floor");
  if (!watchers) return new (await import("./floor/audit.js")).FloorAudit(line);
  usage("a floor trace has no messages to draw: for a page, use coppice run acp --report");
}

export async function replay(
  path: string,
  options: ReplayOptions = {},
  watchers?: Watchers,
): Promise<ReplayResult<TraceKind>> {
  checkKnown("replay", options, ["protocol", "config", "signal", "onProgress"]);
  return readTrace(path, options, (header) => auditFor(header, options, watchers));
}
