import { type Draft, withDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import type { Traffic } from "../../runtime/actors/virtual/options.js";
import { type Algorithm, createActor, defineClient } from "./client.js";
import { inVirtualTime } from "./in-virtual-time.js";
import type { FloorAlgorithm, FloorLoad, FloorOptions } from "./options.js";
import { Recorder } from "./recorder.js";
import { prepareTrial, type Trial } from "./trial.js";

export interface FloorResult {
  readonly algorithm: FloorAlgorithm;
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

function total(values: Float64Array): number {
  return values.reduce((sum, value) => sum + value, 0);
}

async function summarize(
  { config, graph, seed, options, promise }: Trial,
  { checker, grants, grantsByNode, releases, timeMs, waits }: Recorder,
): Promise<Omit<FloorResult, "traffic" | "seconds" | "violation">> {
  const { quantileSorted } = await import("simple-statistics");
  const sorted = waits.subarray(0, grants).sort();
  const quantile = (share: number): number => (grants > 0 ? quantileSorted(sorted as unknown as number[], share) : 0);
  const perGrant = (amount: number): number => amount / Math.max(1, grants);
  const messages = total(config.received);
  const controllerMessages = total(config.controlled);
  return {
    algorithm: config.algorithm,
    load: config.load,
    seed,
    nodes: graph.nodes,
    workers: options.workers ?? null,
    grants,
    messages,
    messagesPerGrant: perGrant(messages),
    controllerMessages,
    controllerMessagesPerGrant: perGrant(controllerMessages),
    fairness: grants ** 2 / (graph.nodes * total(grantsByNode.map((count) => count ** 2)) || 1),
    waitMs: {
      mean: perGrant(total(sorted)),
      p50: quantile(0.5),
      p90: quantile(0.9),
      p99: quantile(0.99),
      max: quantile(1),
    },
    worstOvertaking: checker.worstOvertaking,
    registeredOvertaking: promise ? { worst: checker.worstRegisteredOvertaking, bound: promise.bound } : null,
    lostUpdates: Math.max(0, releases - total(config.counters)),
    timeMs,
  };
}

async function measure(trial: Trial, draft: Draft | undefined, algorithm?: Algorithm): Promise<FloorResult> {
  const { config, options } = trial;
  const recorder = new Recorder(trial, draft);
  const start = performance.now();
  const client = algorithm ? defineClient(algorithm) : createActor(config);
  const virtual = options.workers === undefined ? inVirtualTime(trial, client, recorder) : undefined;
  let violation: string | null = null;
  try {
    await (virtual?.finished ?? (await import("./on-threads.js")).onThreads(trial, recorder));
    if (!recorder.done) violation = `the run stalled at ${recorder.timeMs} ms, after ${recorder.grants} grants`;
  } catch (error) {
    if (!(error instanceof CoppiceError && error.code === "VIOLATION")) throw error;
    violation = error.message;
  }
  const seconds = (performance.now() - start) / 1000;
  recorder.flush();
  const figures = await summarize(trial, recorder);
  if (figures.lostUpdates > 0) violation ??= `${figures.lostUpdates} updates of the shared counter were lost`;
  return { ...figures, traffic: (options.faults && virtual?.traffic()) ?? null, seconds, violation };
}

/** Runs floor control under a load and a checker. In virtual time, `algorithm` can stand in for the one named. */
export function measureFloor(options: FloorOptions, algorithm?: Algorithm): Promise<FloorResult> {
  return withDraft(options.trace, async (draft) => measure(await prepareTrial(options), draft, algorithm));
}
