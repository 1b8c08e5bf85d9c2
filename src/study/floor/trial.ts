import { CoppiceError } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { loadGraph } from "../../graph/load.js";
import { nodeLookup, quoted } from "../../graph/names.js";
import { distancesFrom } from "../../graph/search.js";
import { checkDelay, longestDelay } from "../../model/actors/delay.js";
import { fixedTreeConfig } from "../../protocols/acp/config.js";
import { chooseSeed } from "../../random.js";
import { shared } from "../../shared-memory.js";
import { type ClientConfig, TALLIES } from "./client.js";
import { checkFloorOptions, type FloorOptions, needsSession } from "./options.js";

/** The overtaking that an algorithm allows once a request is registered, and how long registering can take. */
export interface OvertakingPromise {
  readonly bound: number;
  registeringMs(node: number, resource: number): number;
}

/** One measurement, checked and ready to run. */
export interface Trial {
  readonly options: FloorOptions;
  readonly graph: Graph;
  readonly seed: number;
  readonly config: ClientConfig;
  readonly promise: OvertakingPromise | undefined;
}

/** The default number of grants is cut to what about this many messages buy. */
const MESSAGE_BUDGET = 5_000_000;
/** What a grant costs beside its messages, in the same unit. */
const GRANT_COST = 8;
const SESSION_GRANTS = 5000;
/** A waiting request takes about 2.4 kB, and a node's link layer more than that: these fit a heap of 4 GB. */
const MAX_CLIENTS = 1_000_000;
const MAX_CLIENTS_WITH_FAULTS = 250_000;

function controllersOf(graph: Graph, names: readonly string[] = []): number[] {
  if (names.length === 0) return [0];
  const lookup = nodeLookup(graph);
  return names.map((name) => {
    const node = lookup(String(name));
    if (node < 0) throw new CoppiceError("USAGE", `the controller ${quoted(String(name))} is not a node of the graph`);
    return node;
  });
}

function defaultGrants(options: FloorOptions, clients: number, depths: Int32Array): number {
  const { algorithm, load = "saturated", holdMs = 0, workers } = options;
  if (load === "burst") return clients;
  if (needsSession(options)) return SESSION_GRANTS;
  const meanDepth = depths.reduce((sum, depth) => sum + depth, 0) / depths.length;
  const cost = GRANT_COST + (load === "saturated" && algorithm !== "central" ? 2 : 3 * meanDepth);
  // On threads a hold, a wait for the next request and a wait for quiet are real time: aim for two seconds of them.
  const realMs = holdMs + (typeof load === "number" ? 1 / load : load === "light" ? 0.5 : 0);
  const affordable = Math.min(MESSAGE_BUDGET / cost, workers === undefined ? Number.POSITIVE_INFINITY : 2000 / realMs);
  return Math.ceil(Math.min(Math.max(10_000, 100 * clients), affordable));
}

/** Nothing is promised where a message can take any time: on threads, or under faults. */
function promiseOf(options: FloorOptions, depths: readonly Int32Array[]): OvertakingPromise | undefined {
  const { algorithm = "acp", policy = "cursor", entries = 1, windowMs = 0, workers, faults } = options;
  const delay = checkDelay(options.delay ?? 1);
  if (workers !== undefined || faults) return undefined;
  // Plain Raymond's request for the token's return trails the token, by any margin if delays vary.
  if (algorithm === "raymond" && typeof delay !== "number") return undefined;
  // Raymond's token may be anywhere, so a request may have to go down the tree as well as up.
  const roams = algorithm.startsWith("raymond");
  const descents = depths.map((each) => (roams ? each.reduce((most, depth) => Math.max(most, depth), 0) : 0));
  const hopMs = longestDelay(delay) + windowMs;
  return {
    bound: entries * (algorithm === "acp" && policy !== "cursor" ? 2 : 1),
    registeringMs(node: number, resource: number): number {
      const tree = resource % depths.length;
      return (depths[tree][node] + descents[tree] + 1) * hopMs;
    },
  };
}

export async function prepareTrial(options: FloorOptions): Promise<Trial> {
  checkFloorOptions(options);
  const {
    algorithm = "acp",
    load = "saturated",
    resources: count = 1,
    twoSteps = false,
    format,
    spanningTree,
  } = options;
  const { policy, entries: entriesPerVisit, windowMs, holdMs = options.workers === undefined ? 1 : 0 } = options;
  const seed = chooseSeed(options.seed);
  const graph = await loadGraph(options.graph, { seed, format, spanningTree });
  const { nodes } = graph;
  const limit = options.faults ? MAX_CLIENTS_WITH_FAULTS : MAX_CLIENTS;
  if (nodes * count > limit) {
    throw new CoppiceError("LIMIT", `nodes times resources is ${nodes * count}, and the limit is ${limit}`);
  }
  const homes = controllersOf(graph, options.controllers);
  if (homes.length > count) throw new CoppiceError("USAGE", `${homes.length} controllers need as many resources`);
  const resources = Array.from({ length: count }, (_, index) => (count === 1 ? "r" : `r${index + 1}`));
  const controllers = Object.fromEntries(resources.map((name, index) => [name, homes[index % homes.length]]));
  const where = homes.length > 1 ? { controllers } : { controller: homes[0] };
  const floor = fixedTreeConfig(graph, { policy, entriesPerVisit, windowMs, ...where });
  const depths = homes.map((home) => distancesFrom(graph, [home]));
  const isController = shared(Uint8Array, nodes);
  for (const home of homes) isController[home] = 1;
  const config: ClientConfig = {
    algorithm,
    floor,
    load,
    twoSteps,
    holdMs,
    grants: options.grants ?? defaultGrants(options, nodes * count, depths[0]),
    resources,
    isController,
    tallies: shared(Int32Array, TALLIES),
    received: shared(Float64Array, nodes),
    controlled: shared(Float64Array, nodes),
    counters: shared(Float64Array, count),
  };
  return { options, graph, seed, config, promise: promiseOf(options, depths) };
}
