import { checkInteger, usage } from "../../errors.js";
import type { GraphSource } from "../../graph/load.js";
import { checkKnown } from "../../known-options.js";
import type { DefinedActor } from "../../model/actor.js";
import { checkDelay, type Delay } from "../../model/actors/delay.js";
import { checkFraction } from "../../model/actors/wire.js";
import type { ParamValues } from "../../model/params.js";
import type { QueuePolicy, QueuePolicyName } from "../../protocols/acp/policies.js";
import { MAX_RESOURCES } from "../../protocols/floor/client.js";
import { isModulePath, isNamed } from "../../runtime/modules.js";
import type { WorkerPool } from "../../runtime/threads/pool.js";

export const floorAlgorithms = ["acp", "raymond", "raymond-piggybacked", "central"] as const;
export type FloorAlgorithm = (typeof floorAlgorithms)[number];

/**
 * `light`: one request at a time. `burst`: every node asks once, round after round. `saturated`: a holder asks again as
 * it releases. A number: that many requests a millisecond from all nodes together, while none is waiting.
 */
export type FloorLoad = "light" | "burst" | "saturated" | number;

export interface FloorFaults {
  /** The chances that a frame is lost, arrives twice, or is held back. */
  readonly loss?: number;
  readonly duplication?: number;
  readonly reordering?: number;
  /** The most by which a clock runs fast or slow, as a fraction. */
  readonly drift?: number;
  /** How many times a node is paused, and how many times one is cut off. */
  readonly pauses?: number;
  readonly partitions?: number;
  /** How many times a node crashes, and how many times one leaves; a new member takes its place. These need `acp`. */
  readonly crashes?: number;
  readonly churn?: number;
}

export interface FloorOptions {
  /** A tree. */
  readonly graph: GraphSource;
  readonly format?: string;
  readonly spanningTree?: boolean;
  /** A built-in's name, the path or URL of a module, or what `defineFloorAlgorithm` returned. Default: "acp". */
  readonly algorithm?: FloorAlgorithm | (string & {}) | URL | DefinedActor;
  /** The parameters of an algorithm of your own. */
  readonly params?: ParamValues;
  /** Default: "saturated". */
  readonly load?: FloorLoad;
  /** Default: 100 a node and at least 10,000, but fewer where that would take long. */
  readonly grants?: number;
  /** Default: 1. */
  readonly resources?: number;
  /** The names of the nodes that control the resources, in turn. Default: the first node. */
  readonly controllers?: readonly string[];
  /** ACP's queue policy: a name, a comparator, or the path or URL of a module that exports one. Default: "cursor". */
  readonly policy?: QueuePolicyName | (string & {}) | URL | QueuePolicy;
  /** ACP's entries a visit. Default: 1. */
  readonly entries?: number;
  /** How long an ACP node gathers demand before it asks. Default: 0. */
  readonly windowMs?: number;
  /** How long each holder keeps the floor. Default: 1 in virtual time, 0 on threads. */
  readonly holdMs?: number;
  /** Under saturation, release and ask again in two steps rather than one. */
  readonly twoSteps?: boolean;
  /** Each link's delay in virtual time. Default: 1. */
  readonly delay?: Delay;
  readonly faults?: FloorFaults;
  /** With crashes or churn: the length of a lease. Default: 100 link delays, and 20 more for each level of the tree. */
  readonly leaseMs?: number;
  /** Run on this many threads, in real time. */
  readonly workers?: number;
  readonly pool?: WorkerPool;
  readonly seed?: number;
  /** A file for every request, grant and release. */
  readonly trace?: string;
  readonly signal?: AbortSignal;
  onProgress?(grants: number, total: number): void;
}

const MAX_GRANTS = 100_000_000;
const MAX_EPISODES = 1_000_000;

const FRACTIONS = ["loss", "duplication", "reordering", "drift"] as const;
const EPISODES = ["pauses", "partitions", "crashes", "churn"] as const;

/** For the library's callers, whom no argument parser has told of a wrong name. */
export function checkFloorNames(options: FloorOptions): void {
  const tree = ["graph", "format", "spanningTree", "resources", "controllers"] as const;
  const service = ["algorithm", "params", "policy", "entries", "windowMs", "leaseMs"] as const;
  const work = ["load", "grants", "holdMs", "twoSteps", "delay", "faults"] as const;
  const run = ["workers", "pool", "seed", "trace", "signal", "onProgress"] as const;
  checkKnown("measureFloor", options, [...tree, ...service, ...work, ...run]);
  if (options.faults) checkKnown("faults", options.faults, [...FRACTIONS, ...EPISODES]);
}

export function isBuiltInAlgorithm(algorithm: unknown): algorithm is FloorAlgorithm {
  return floorAlgorithms.includes(algorithm as FloorAlgorithm);
}

function nameOf(algorithm: NonNullable<FloorOptions["algorithm"]>): string {
  return isNamed(algorithm) ? String(algorithm) : algorithm.name;
}

/** Reads a load as the command line gives it. */
export function parseLoad(text: string): FloorLoad {
  const load = text.trim().toLowerCase();
  return load === "" || Number.isNaN(Number(load)) ? (load as FloorLoad) : Number(load);
}

/** Whether the faults call for a live session, with its leases, directory and repair. */
export function needsSession({ faults }: Pick<FloorOptions, "faults">): boolean {
  return faults?.crashes !== undefined || faults?.churn !== undefined;
}

function checkSessionOptions(options: Omit<FloorOptions, "graph">): void {
  const { algorithm = "acp", load, controllers, twoSteps, policy } = options;
  if (algorithm !== "acp") usage(`${nameOf(algorithm)} cannot recover from crashes or churn: only acp can`);
  if (load === "light" || load === "burst" || twoSteps)
    usage("crashes and churn need a rate, or saturation in one step");
  if (controllers) usage("with crashes or churn the controller is elected, so it cannot be named");
  if (typeof policy === "function") usage("crashes and churn need a queue policy by name, or from a module");
}

/** Refuses what is wrong whatever the graph. */
export function checkFloorOptions(options: Omit<FloorOptions, "graph">): void {
  const { algorithm = "acp", load = "saturated", policy, entries = 1, windowMs = 0, holdMs = 0, faults } = options;

  if (typeof algorithm === "string" && !isBuiltInAlgorithm(algorithm) && !isModulePath(algorithm)) {
    usage(`there is no algorithm "${algorithm}"; the algorithms are ${floorAlgorithms.join(", ")}, or a module's path`);
  }
  if (!isNamed(algorithm) && algorithm?.kind !== "actor") usage("the algorithm must be a name, a path or a definition");
  if (isBuiltInAlgorithm(algorithm) && Object.keys(options.params ?? {}).length > 0) {
    usage(`parameters are for an algorithm of your own: ${algorithm} is set by the other options`);
  }
  if (typeof load === "number" ? !(load >= 1e-9 && load <= 1e9) : !["light", "burst", "saturated"].includes(load)) {
    usage(`the load must be light, burst, saturated, or from 1e-9 to 1e9 requests a millisecond, not "${load}"`);
  }
  if (algorithm !== "acp" && ((policy ?? "fifo") !== "fifo" || entries !== 1 || windowMs !== 0)) {
    usage(`${nameOf(algorithm)} has its own queue, one entry a visit and no window: only acp can change these`);
  }
  if (!(Number.isFinite(holdMs) && holdMs >= 0)) usage(`the hold time must be 0 or more, not ${holdMs}`);
  if (options.twoSteps && load !== "saturated") usage("only the saturated load can release and ask in two steps");
  checkInteger("grants", options.grants ?? 1, 1, MAX_GRANTS);
  checkInteger("resources", options.resources ?? 1, 1, MAX_RESOURCES);
  checkDelay(options.delay ?? 1);
  for (const name of FRACTIONS) checkFraction(name, faults?.[name]);
  for (const name of EPISODES) checkInteger(name, faults?.[name] ?? 0, 0, MAX_EPISODES);
  if (needsSession(options)) checkSessionOptions(options);
  else if (options.leaseMs !== undefined) usage("leases are used only with crashes or churn");
  if (options.workers === undefined) {
    if (options.holdMs === 0 && load === "saturated") usage("under saturation, virtual time needs a hold time above 0");
    return;
  }
  if (faults || options.delay !== undefined) usage("delays and faults need virtual time, so they exclude workers");
  if (typeof policy === "function" || !isNamed(algorithm)) {
    usage("workers load your algorithm or queue policy themselves, so give its module's path");
  }
}
