import { CoppiceError } from "../../errors.js";
import { nodeLookup, quoted } from "../../graph/names.js";
import type { Protocol } from "../../model/protocol.js";
import { checkGraph } from "../../model/setup.js";
import { randomizeSlot } from "../../model/starts.js";
import { nameState, storeState } from "../../model/states.js";
import { Random, seedKey } from "../../random.js";
import { sharedCopy } from "../../shared-memory.js";
import { loadProtocol } from "./definitions.js";
import { carryStates, editGraph } from "./edit.js";
import type { Fault, Job } from "./options.js";
import { partitionFor } from "./sharding.js";
import { createWorld, type World } from "./world.js";

export { spreadOf } from "./spread.js";

export interface Damage {
  readonly world: World;
  /** The slots that the fault touched. */
  readonly hit: Int32Array;
}

/** Returns a new world, so a refused fault changes nothing. `serial` counts the faults before it, and keys its draws. */
export async function applyFault(job: Job, before: World, fault: Fault, serial: number): Promise<Damage> {
  if (job.network) throw new CoppiceError("USAGE", "a run over a simulated network takes no faults");
  const protocol = await loadProtocol(job.protocol);
  const indexOf = nodeLookup(before.setup.graph);
  const find = (name: string | number): number => {
    const node = indexOf(String(name));
    if (node < 0) throw new CoppiceError("USAGE", `the graph has no node ${quoted(String(name))}`);
    return node;
  };
  if (fault.kind === "corrupt") return corrupt(protocol, before, fault, `fault ${serial}`, find, indexOf);

  const { graph, moved, hit } = editGraph(protocol, before, fault, find);
  checkGraph(protocol, graph);
  const partition = await partitionFor(graph, Math.min(before.bounds.length - 1, graph.nodes), job);
  const world = createWorld(protocol, graph, partition, job);
  carryStates(before, world, moved);
  return { world, hit: Int32Array.from(hit, (node) => partition.layout.slots[node]) };
}

function corrupt(
  protocol: Protocol,
  before: World,
  { nodes = [], fraction = 0, states = {} }: Extract<Fault, { kind: "corrupt" }>,
  purpose: string,
  find: (name: string | number) => number,
  indexOf: (name: string) => number,
): Damage {
  const { setup } = before;
  const { slots } = setup.layout;
  if (!(fraction >= 0 && fraction <= 1))
    throw new CoppiceError("USAGE", `the fraction to corrupt must be from 0 to 1, not ${fraction}`);
  if (!Array.isArray(nodes)) throw new CoppiceError("USAGE", "the nodes to corrupt must be an array of names");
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
    if (problem) throw new CoppiceError("USAGE", `cannot corrupt node ${quoted(name)}: ${problem}`);
    hit.add(slot);
  }
  if (hit.size === 0) throw new CoppiceError("USAGE", "a corruption needs nodes, states or a fraction above 0");
  return { world: { ...before, state }, hit: Int32Array.from(hit) };
}
