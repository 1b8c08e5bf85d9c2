import { CoppiceError, usage } from "../../errors.js";
import { degreeOf } from "../../graph/graph.js";
import { findNode, nodeLookup, nodeName, quoted } from "../../graph/names.js";
import { type Partition, shardOf } from "../../graph/partition.js";
import type { Protocol } from "../../model/protocol.js";
import { checkGraph } from "../../model/setup.js";
import { randomizeSlot } from "../../model/starts.js";
import { nameState, slotName, storeState } from "../../model/states.js";
import { Random, seedKey } from "../../random.js";
import { shared, sharedCopy } from "../../shared-memory.js";
import { loadProtocol } from "../definitions.js";
import { carryStates, editGraph } from "./edit.js";
import { FAILINGS, type Fault } from "./fault-kinds.js";
import type { Job } from "./options.js";
import type { Edit } from "./reshape.js";
import { createShardedSystem, type ShardedSystem } from "./sharded-system.js";
import { partitionFor } from "./sharding.js";

export { spreadOf } from "./spread.js";

/** How often to draw a fault's victims, when the protocol refuses the graphs that they leave. */
const DRAWS = 100;

export interface Damage {
  readonly sharded: ShardedSystem;
  /** The slots that the fault touched. */
  readonly hit: Int32Array;
}

/** What a fault needs of a job. */
export type Victim = Pick<Job, "seed" | "params" | "partition" | "moveCostUs" | "network"> & {
  readonly protocol: Job["protocol"] | Protocol;
};

/** Whether an error says that a fault cannot be applied, as opposed to the protocol's code going wrong. */
export function isRefusal(error: unknown): error is CoppiceError {
  return error instanceof CoppiceError && (error.code === "USAGE" || error.code === "BAD_GRAPH");
}

/** Returns a new system, so a refused fault changes nothing. `serial` counts the faults before it, and keys its draws. */
export async function applyFault(job: Victim, before: ShardedSystem, fault: Fault, serial: number): Promise<Damage> {
  const protocol = await loadProtocol(job.protocol);
  const purpose = `fault ${serial}`;
  const apply = async (named: Fault): Promise<Damage> => {
    if (named.kind === "corrupt") return corrupt(protocol, before, named, purpose);
    const isStall = ["crash", "pause", "byzantine", "restart", "resume"].includes(named.kind);
    return isStall ? stall(before, named as Stall, purpose) : edit(protocol, job, before, named);
  };
  const { nodes, node, parent } = fault as { nodes?: unknown; node?: unknown; parent?: unknown };
  if (fault.kind === "corrupt" || fault.kind === "heal" || (nodes ?? node ?? parent) !== undefined) return apply(fault);
  const random = new Random(job.seed, `victims of ${purpose}`);
  for (let draw = 1; ; draw++) {
    const drawn = { ...fault, nodes: drawVictims(before, fault, random) } as Fault;
    try {
      return await apply(drawn);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (draw === DRAWS)
        usage(`${fault.kind} was refused wherever it was tried, the last time thus: ${error.message}`);
    }
  }
}

function drawVictims({ setup, missing }: ShardedSystem, fault: Fault, random: Random): string[] {
  const { graph, layout, faulty } = setup;
  const { kind, count = kind === "add-edge" ? 2 : 1 } = fault as { kind: Fault["kind"]; count?: number };
  if (kind === "remove-edge") {
    if (graph.targets.length === 0) usage("there is no edge to remove");
    const edge = random.below(graph.targets.length);
    return [shardOf(graph.offsets, edge), graph.targets[edge]].map((end) => nodeName(graph, end));
  }
  const suits = (slot: number): boolean => {
    const failing = FAILINGS[faulty?.[slot] ?? 0];
    if (kind === "add-edge") return degreeOf(layout, slot) < layout.nodes - 1;
    return kind === "restart" ? failing !== "none" : failing === (kind === "resume" ? "pause" : "none");
  };
  const pool = kind === "join" ? [...(missing?.nodes.keys() ?? [])] : Array.from(layout.slots.filter(suits));
  if (count > pool.length) usage(`${kind} needs ${count} nodes that it can strike, and there are ${pool.length}`);
  return Array.from(random.permutation(pool.length).subarray(0, count), (at) =>
    typeof pool[at] === "string" ? pool[at] : slotName(setup, pool[at]),
  );
}

async function edit(protocol: Protocol, job: Victim, before: ShardedSystem, fault: Edit): Promise<Damage> {
  const edited = editGraph(protocol, before, fault);
  const { graph, moved, hit, missing } = edited;
  checkGraph(protocol, graph);
  const partition: Partition = await partitionFor(graph, Math.min(before.bounds.length - 1, graph.nodes), job);
  const sharded = createShardedSystem(protocol, graph, partition, job);
  carryStates(before, sharded, edited);
  const { faulty: was, layout } = before.setup;
  const faulty = was && shared(Uint8Array, graph.nodes);
  for (let node = 0; faulty && node < layout.nodes; node++)
    if (moved[node] >= 0) faulty[partition.layout.slots[moved[node]]] = was[layout.slots[node]];
  return {
    sharded: { ...withFaulty(sharded, faulty), missing },
    hit: Int32Array.from(hit, (node) => partition.layout.slots[node]),
  };
}

function withFaulty(sharded: ShardedSystem, faulty: Uint8Array | undefined): ShardedSystem {
  return { ...sharded, setup: { ...sharded.setup, faulty: faulty?.some(Boolean) ? faulty : undefined } };
}

interface Stall {
  readonly kind: "crash" | "pause" | "byzantine" | "restart" | "resume";
  readonly nodes: readonly (string | number)[];
}

/** Stops nodes from following their rules, or lets them again. */
function stall(before: ShardedSystem, { kind, nodes }: Stall, purpose: string): Damage {
  const { setup } = before;
  const indexOf = nodeLookup(setup.graph);
  const hit = Int32Array.from(new Set(nodes.map((name) => setup.layout.slots[findNode(indexOf, name)])));
  const faulty = setup.faulty ? sharedCopy(Uint8Array, setup.faulty) : shared(Uint8Array, setup.layout.nodes);
  const state = sharedCopy(Int32Array, before.state);
  for (const slot of hit) {
    const [failing, node] = [FAILINGS[faulty[slot]], `node ${quoted(slotName(setup, slot))}`];
    if (kind === "resume" && failing !== "pause") usage(`${node} is not paused`);
    if (kind !== "restart" && kind !== "resume" && failing !== "none") usage(`${node} is already faulty (${failing})`);
    faulty[slot] = FAILINGS.indexOf(kind === "restart" || kind === "resume" ? "none" : kind);
    if (kind === "restart" || kind === "byzantine")
      randomizeSlot(setup, state, slot, seedKey(setup.seed, `states of ${purpose}`));
  }
  return { sharded: withFaulty({ ...before, state }, faulty), hit };
}

function corrupt(
  protocol: Protocol,
  before: ShardedSystem,
  { nodes = [], fraction = 0, states = {} }: Extract<Fault, { kind: "corrupt" }>,
  purpose: string,
): Damage {
  const { setup } = before;
  const { slots } = setup.layout;
  const indexOf = nodeLookup(setup.graph);
  const find = (name: string | number): number => findNode(indexOf, name);
  if (!(fraction >= 0 && fraction <= 1)) usage(`the fraction to corrupt must be from 0 to 1, not ${fraction}`);
  const count = fraction === 0 ? 0 : Math.max(1, Math.round(fraction * slots.length));
  const drawn = new Random(setup.seed, purpose).permutation(count === 0 ? 0 : slots.length).subarray(0, count);
  const hit = new Set([...drawn, ...nodes.map(find)].map((node) => slots[node]));
  const state = sharedCopy(Int32Array, before.state);
  const key = seedKey(setup.seed, `states of ${purpose}`);
  for (const slot of hit) randomizeSlot(setup, state, slot, key);
  for (const [name, fields] of Object.entries(states)) {
    const slot = slots[find(name)];
    const unknown = Object.keys(fields).find((field) => !Object.hasOwn(protocol.fields, field));
    const named = { ...nameState(setup, slot, state), ...fields };
    const problem = unknown ? `there is no field ${unknown}` : storeState(setup, indexOf, slot, named, state);
    if (problem) usage(`cannot corrupt node ${quoted(name)}: ${problem}`);
    hit.add(slot);
  }
  if (hit.size === 0) usage("a corruption needs nodes, states or a fraction above 0");
  return { sharded: { ...before, state }, hit: Int32Array.from(hit) };
}
