import type { Traffic } from "../../runtime/actors/virtual/options.js";
import { sum } from "../../sums.js";
import { quantile } from "../statistics/quantile.js";
import type { FloorLoad } from "./options.js";
import type { Recorder } from "./recorder.js";
import type { Trial } from "./trial.js";

export interface FloorResult {
  /** Its name. */
  readonly algorithm: string;
  readonly load: FloorLoad;
  readonly seed: number;
  readonly nodes: number;
  /** Null in virtual time. */
  readonly workers: number | null;
  readonly grants: number;
  /** Every message over every link, from the first request on. */
  readonly messages: number;
  readonly messagesPerGrant: number;
  /** Those that a controller sent or got. In Raymond's algorithm, that is the node where the token starts. */
  readonly controllerMessages: number;
  readonly controllerMessagesPerGrant: number;
  /** Jain's index of the nodes' numbers of grants: 1 if all are equal. */
  readonly fairness: number;
  readonly waitMs: Readonly<Record<"mean" | "p50" | "p90" | "p99" | "max", number>>;
  /** The most grants to any one node between another's request and its grant. */
  readonly worstOvertaking: number;
  /** The same from when a request is registered along its path, and its bound. Null where no bound applies. */
  readonly registeredOvertaking: { readonly worst: number; readonly bound: number } | null;
  /** How many of the holders' increments of a plain shared counter were lost. */
  readonly lostUpdates: number;
  /** What the link layer and the faults did. Null without faults. */
  readonly traffic: Traffic | null;
  /** From the first request to the last release, in the run's own time. */
  readonly timeMs: number;
  readonly seconds: number;
  /** What the checker saw broken, which ended the run. */
  readonly violation: string | null;
}

/** What a run's host knows, and its recorder does not. */
export type HostFigures = Pick<
  FloorResult,
  "messages" | "controllerMessages" | "lostUpdates" | "traffic" | "violation"
>;

export function summarize(trial: Trial, recorder: Recorder, figures: HostFigures): FloorResult {
  const { actor, load, graph, seed, options, promise } = trial;
  const { checker, grants, grantsByNode, timeMs, waits } = recorder;
  const { messages, controllerMessages, lostUpdates, traffic, violation } = figures;
  recorder.flush();
  const seconds = (performance.now() - recorder.startedAt) / 1000;
  const sorted = waits.subarray(0, grants).sort();
  const waitAt = (share: number): number => (grants > 0 ? quantile(share, grants, (rank) => sorted[rank]) : 0);
  const perGrant = (amount: number): number => amount / Math.max(1, grants);
  return {
    algorithm: actor.name,
    load,
    seed,
    nodes: graph.nodes,
    workers: options.workers ?? null,
    grants,
    messages,
    messagesPerGrant: perGrant(messages),
    controllerMessages,
    controllerMessagesPerGrant: perGrant(controllerMessages),
    fairness: grants ** 2 / (graph.nodes * sum(grantsByNode.map((count) => count ** 2)) || 1),
    waitMs: { mean: perGrant(sum(sorted)), p50: waitAt(0.5), p90: waitAt(0.9), p99: waitAt(0.99), max: waitAt(1) },
    worstOvertaking: checker.worstOvertaking,
    registeredOvertaking: promise ? { worst: checker.worstRegisteredOvertaking, bound: promise.bound } : null,
    lostUpdates,
    traffic,
    timeMs,
    seconds,
    violation,
  };
}
