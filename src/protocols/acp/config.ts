import { checkInteger, usage } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { breadthFirstParents, distancesFrom } from "../../graph/search.js";
import { requireTree } from "../../graph/shape.js";
import { type Labels, labelMembers, labelNodes } from "./labels.js";
import { afterDrift, FENCE_RANGE } from "./lease-rules.js";
import { checkPolicyName, type QueuePolicy, type QueuePolicyName } from "./policies.js";

export interface AcpOptions {
  /** The order of a pass, after priority. Default: "cursor". Only a name can reach worker threads. */
  readonly policy?: QueuePolicyName | QueuePolicy;
  /** How many times a member may enter each time that the token visits it. Default: 1. */
  readonly entriesPerVisit?: number;
  /** How long a node gathers demand before it sends the first request up. Default: 0. */
  readonly windowMs?: number;
  /** How long an idle token stays with its last user, unless it is recalled. By default none parks, or is recalled. */
  readonly parkMs?: number;
  /** The longest turn. Default: no limit. */
  readonly turnMs?: number;
  /** Default: tokens are lent for ever, which is right only where no node and no link fails. */
  readonly leaseMs?: number;
  /** The most by which any clock's rate differs from true time. Default: 0.01. */
  readonly drift?: number;
  /** How many fences a token may give out before it must come back. */
  readonly fenceRange?: number;
  /** The most resources in use at or through one node, and the most groups. Default: 1,000,000. */
  readonly maxResources?: number;
  /** The most requests of one member for one resource. Default: 10,000. */
  readonly maxPending?: number;
  /** Whether the application is inside a parked hold at this moment. Default: always. */
  readonly inUse?: (member: number, resource: string, request: number) => boolean;
}

export interface FixedTreeOptions extends AcpOptions {
  /** The node that controls every resource not in `controllers`. Default: 0. */
  readonly controller?: number;
  readonly controllers?: Readonly<Record<string, number>>;
}

export const fixedTreeOptionNames: readonly (keyof FixedTreeOptions)[] = [
  "controller",
  "controllers",
  "policy",
  "entriesPerVisit",
  "windowMs",
  "parkMs",
  "turnMs",
  "leaseMs",
  "drift",
  "fenceRange",
  "maxResources",
  "maxPending",
  "inUse",
];

export interface AcpConfig extends Required<Omit<AcpOptions, "parkMs" | "inUse">> {
  readonly parkMs: number | null;
  readonly inUse: AcpOptions["inUse"];
  /** The lease of each loan. On a fixed tree it is `leaseMs`. In a live session members have leases, and loans none. */
  readonly loanMs: number;
  /** Names the member's process. Those that share the controller's are expected to die with it. */
  readonly process: number;
  /** The wall clock in microseconds. In a live session with leases, no token starts its fences below it. */
  readonly wallMicros: (() => number) | undefined;
  /** There a token has this many fences besides `fenceRange`, so that its grants can keep up with the clock. */
  readonly clockFences: number;
  /** In a live session these are empty, and the tree comes as an input. */
  readonly tree: Labels;
  readonly controller: number;
  readonly controllers: ReadonlyMap<string, number> | null;
}

const FOR_EVER = Number.POSITIVE_INFINITY;

function checkNumber(name: string, value: number, valid: boolean, expected: string): number {
  if (typeof value === "number" && valid) return value;
  usage(`${name} must be ${expected}, not ${String(value)}`);
}

/** The settings of a member of a live session. */
export function acpConfig(options: AcpOptions = {}): AcpConfig {
  const { policy = "cursor", windowMs = 0, parkMs, turnMs = FOR_EVER, leaseMs = FOR_EVER, drift = 0.01 } = options;
  return {
    policy: typeof policy === "function" ? policy : checkPolicyName(policy),
    entriesPerVisit: checkInteger("entriesPerVisit", options.entriesPerVisit ?? 1, 1),
    windowMs: checkNumber("windowMs", windowMs, windowMs >= 0 && windowMs < FOR_EVER, "0 or more, and finite"),
    parkMs: parkMs === undefined ? null : checkNumber("parkMs", parkMs, parkMs >= 0, "0 or more"),
    turnMs: checkNumber("turnMs", turnMs, turnMs > 0, "more than 0"),
    leaseMs: checkNumber("leaseMs", leaseMs, leaseMs > 0, "more than 0"),
    drift: checkNumber("drift", drift, drift >= 0 && drift < 1, "from 0 to less than 1"),
    fenceRange: checkInteger("fenceRange", options.fenceRange ?? FENCE_RANGE, 1),
    maxResources: checkInteger("maxResources", options.maxResources ?? 1_000_000, 1),
    maxPending: checkInteger("maxPending", options.maxPending ?? 10_000, 1),
    inUse: options.inUse,
    loanMs: FOR_EVER,
    process: 0,
    wallMicros: undefined,
    clockFences: 0,
    tree: labelMembers([]),
    controller: -1,
    controllers: null,
  };
}

/** Each hop gives up a share of the lease to drift, before any delay is counted. */
function checkReach(graph: Graph, { leaseMs, drift }: AcpConfig, controllers: readonly number[]): void {
  for (const controller of new Set(controllers)) {
    const hops = distancesFrom(graph, [controller]).reduce((most, distance): number => Math.max(most, distance), 0);
    const leftMs = leaseMs * afterDrift(1, drift) ** hops;
    if (leftMs >= Math.min(1, leaseMs / 1000)) continue;
    const left = `${leftMs.toPrecision(2)} ms of a ${leaseMs} ms lease is left ${hops} hops from the controller`;
    usage(`with a drift of ${drift}, only ${left}: raise leaseMs, or lower drift or the depth`);
  }
}

/** The settings of all the nodes of a fixed tree. */
export function fixedTreeConfig(graph: Graph, options: FixedTreeOptions = {}): AcpConfig {
  requireTree(graph);
  const checkNode = (name: string, node: number): number => checkInteger(name, node, 0, graph.nodes - 1);
  const controller = checkNode("controller", options.controller ?? 0);
  const controllers = Object.entries(options.controllers ?? {});
  for (const [resource, node] of controllers) checkNode(`the controller of "${resource}"`, node);
  const config = acpConfig(options);
  if (config.leaseMs !== FOR_EVER)
    checkReach(graph, config, [controller, ...controllers.map(([, node]): number => node)]);
  return {
    ...config,
    loanMs: config.leaseMs,
    // One range is enough for a pass over the whole tree.
    fenceRange: options.fenceRange ?? FENCE_RANGE + graph.nodes * config.entriesPerVisit,
    tree: labelNodes(breadthFirstParents(graph)),
    controller,
    controllers: controllers.length > 0 ? new Map(controllers) : null,
  };
}
