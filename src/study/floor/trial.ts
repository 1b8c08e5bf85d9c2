import { CoppiceError, usage } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { loadGraph } from "../../graph/load.js";
import { nodeLookup, quoted } from "../../graph/names.js";
import { distancesFrom } from "../../graph/search.js";
import { checkDelay, longestDelay } from "../../model/actors/delay.js";
import { type ParamValues, resolveParams } from "../../model/params.js";
import { sizeOf } from "../../model/setup.js";
import { fixedTreeConfig } from "../../protocols/acp/config.js";
import { type ClientConfig, type FloorActor, resourceNames, type Workload } from "../../protocols/floor/client.js";
import { createMeter, type Meter } from "../../protocols/floor/meter.js";
import { chooseSeed } from "../../random.js";
import { sum } from "../../sums.js";
import { loadAlgorithm, loadQueuePolicy } from "./algorithm.js";
import { checkFloorOptions, type FloorLoad, type FloorOptions, isBuiltInAlgorithm, needsSession } from "./options.js";

/** The overtaking that an algorithm allows once a request is registered, and how long registering can take. */
export interface OvertakingPromise {
  readonly bound: number;
  /** They take the resources in turn. */
  readonly controllers: number;
  registeringMs(node: number, resource: number): number;
}

/** One measurement, checked and ready to run. */
export interface Trial {
  readonly options: FloorOptions;
  readonly graph: Graph;
  readonly seed: number;
  readonly actor: FloorActor;
  readonly load: FloorLoad;
  readonly params: ParamValues & Workload;
  readonly config: ClientConfig & { readonly meter: Meter };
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
  if (!Array.isArray(names)) usage("controllers must be a list of node names");
  if (names.length === 0) return [0];
  const lookup = nodeLookup(graph);
  return names.map((name) => {
    const node = lookup(String(name));
    if (node < 0) usage(`the controller ${quoted(String(name))} is not a node of the graph`);
    return node;
  });
}

function defaultGrants(options: FloorOptions, clients: number, depths: Int32Array): number {
  const { algorithm, load = "saturated", holdMs = 0, workers } = options;
  if (load === "burst") return clients;
  if (needsSession(options)) return SESSION_GRANTS;
  const meanDepth = sum(depths) / depths.length;
  const cost = GRANT_COST + (load === "saturated" && algorithm !== "central" ? 2 : 3 * meanDepth);
  // On threads a hold, a wait for the next request and a wait for quiet are real time: aim for two seconds of them.
  const realMs = holdMs + (typeof load === "number" ? 1 / load : load === "light" ? 0.5 : 0);
  const affordable = Math.min(MESSAGE_BUDGET / cost, workers === undefined ? Number.POSITIVE_INFINITY : 2000 / realMs);
  return Math.ceil(Math.min(Math.max(10_000, 100 * clients), affordable));
}

/** Nothing is promised where a message can take any time: on threads, or under faults. */
function promiseOf(
  algorithm: string,
  options: FloorOptions,
  depths: readonly Int32Array[],
): OvertakingPromise | undefined {
  const { policy = "cursor", entries = 1, windowMs = 0, workers, faults } = options;
  const delay = checkDelay(options.delay ?? 1);
  if (workers !== undefined || faults || !isBuiltInAlgorithm(algorithm)) return undefined;
  // Plain Raymond's request for the token's return trails the token, by any margin if delays vary.
  if (algorithm === "raymond" && typeof delay !== "number") return undefined;
  // Raymond's token may be anywhere, so a request may have to go down the tree as well as up.
  const roams = algorithm.startsWith("raymond");
  const descents = depths.map((each) => (roams ? each.reduce((most, depth) => Math.max(most, depth), 0) : 0));
  const hopMs = longestDelay(delay) + windowMs;
  return {
    bound: entries * (algorithm === "acp" && policy !== "cursor" ? 2 : 1),
    controllers: depths.length,
    registeringMs(node: number, resource: number): number {
      const tree = resource % depths.length;
      return (depths[tree][node] + descents[tree] + 1) * hopMs;
    },
  };
}

export async function prepareTrial(options: FloorOptions): Promise<Trial> {
  checkFloorOptions(options);
  const { load = "saturated", resources: count = 1, twoSteps = false, format, spanningTree } = options;
  const { entries: entriesPerVisit, windowMs, holdMs = options.workers === undefined ? 1 : 0 } = options;
  const [actor, policy] = [await loadAlgorithm(options.algorithm), await loadQueuePolicy(options.policy)];
  // The meter ends the run. Light and burst loads come from outside.
  const requests = load === "light" || load === "burst" ? 0 : Number.MAX_SAFE_INTEGER;
  const workload: Workload = {
    requests,
    rate: typeof load === "number" ? load : 0,
    holdMs,
    resources: count,
    twoSteps,
  };
  const taken = Object.keys(workload).find((name) => Object.hasOwn(options.params ?? {}, name));
  if (taken) usage(`${taken} is part of the load, which floor's own options set`);
  const seed = chooseSeed(options.seed);
  const graph = await loadGraph(options.graph, { seed, format, spanningTree });
  const { nodes } = graph;
  const limit = options.faults ? MAX_CLIENTS_WITH_FAULTS : MAX_CLIENTS;
  if (nodes * count > limit) {
    throw new CoppiceError("LIMIT", `nodes times resources is ${nodes * count}, and the limit is ${limit}`);
  }
  const homes = controllersOf(graph, options.controllers);
  if (homes.length > count) usage(`${homes.length} controllers need as many resources`);
  const resources = resourceNames(count);
  const controllers = Object.fromEntries(resources.map((name, index) => [name, homes[index % homes.length]]));
  const where = homes.length > 1 ? { controllers } : { controller: homes[0] };
  const floor = fixedTreeConfig(graph, { policy, entriesPerVisit, windowMs, ...where });
  const depths = homes.map((home) => distancesFrom(graph, [home]));
  const meter = createMeter(nodes, homes, count, options.grants ?? defaultGrants(options, nodes * count, depths[0]));
  const params = { ...options.params, ...workload };
  resolveParams(actor.name, actor.params, params, sizeOf(graph));
  const config = { floor, resources, meter };
  return { options, graph, seed, actor, load, params, config, promise: promiseOf(actor.name, options, depths) };
}
