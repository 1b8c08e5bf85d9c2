import { CoppiceError } from "../../errors.js";
import type { ParamValues } from "../../model/params.js";
import type { OutputValue } from "../../model/protocol.js";
import { sum, sumOf } from "../../sums.js";
import type { Traffic } from "../actors/virtual/options.js";
import type { ShardedSystem } from "./sharded-system.js";
import type { Verdict } from "./verdict.js";

/**
 * Why a run ended. It is `stuck` when no node is enabled and the state is not legitimate, a `violation` when the state
 * is legitimate but lacks the protocol's property, and `paused` for a fault.
 */
export type Stop = "converged" | "max-moves" | "livelock" | "stuck" | "violation" | "paused";

export interface WorkerSummary {
  readonly nodes: number;
  readonly moves: number;
  /** How often one of its nodes had to wait for a permit. */
  readonly permitWaits: number;
  /** Blocked: it had work but was waiting for another worker. Idle: it had none. */
  readonly seconds: { readonly busy: number; readonly idle: number; readonly blocked: number };
}

/** What happened between two moments of rest. */
export interface Activity {
  readonly converged: boolean;
  readonly stopped: Stop;
  /** In a violation: `property`, the name of an invariant, or `closure` if a step left the legitimate states. */
  readonly broken?: string;
  readonly moves: number;
  /** The moves by rule. */
  readonly rules: Readonly<Record<string, number>>;
  /** On one worker or in lockstep. */
  readonly steps?: number;
  /** In lockstep, or on request. A round that has begun counts. */
  readonly rounds?: number;
  /** For a livelock, the steps after which the state repeats. */
  readonly cycleLength?: number;
  readonly network?: ShardReport["network"];
  readonly outputs: Readonly<Record<string, OutputValue>>;
  readonly workers: readonly WorkerSummary[];
}

export interface RunSummary extends Activity {
  readonly protocol: string;
  readonly policy: string;
  readonly params: ParamValues;
  readonly seed: number;
  readonly nodes: number;
  readonly cutEdges: number;
  /** Why a run over a network could not use more than one worker, if so. */
  readonly serial?: string;
  /** Reading or generating; partitioning and starting workers; from the first guard to detected convergence. */
  readonly seconds: { readonly load: number; readonly prepare: number; readonly run: number };
}

/** The number of enabled nodes and the protocol's metrics, after this many moves. */
export interface RuleSample {
  readonly moves: number;
  readonly values: Readonly<Record<string, number>>;
}

export function stopOf(
  { converged, settled, terminal }: Pick<Verdict, "converged" | "settled" | "terminal">,
  cycleLength?: number,
): Stop {
  if (settled) return converged ? "converged" : "violation";
  return terminal ? "stuck" : cycleLength ? "livelock" : "max-moves";
}

/** For a segment that nothing cut short. Its shards found no more to do, so only an impure rule can disagree now. */
export function requireFinished(protocol: string, { stopped }: Activity): void {
  if (stopped !== "max-moves") return;
  const rule =
    "move and legitimate must depend only on the state: draws come from node.random, and never decide whether a node is enabled";
  throw new CoppiceError("PROTOCOL_FAULT", `protocol ${protocol} gave two answers for one state. Its ${rule}`);
}

export function span(reports: readonly ShardReport[]): { readonly began: number; readonly seconds: number } {
  const began = Math.min(...reports.map((report) => report.began));
  return { began, seconds: Math.max(...reports.map((report) => report.ended)) - began };
}

function addAll<Counts extends Readonly<Record<string, number>>>(one: Counts, other: Counts | undefined): Counts {
  return Object.fromEntries(Object.entries(one).map(([key, value]) => [key, value + (other?.[key] ?? 0)])) as Counts;
}

function joinTraffic(one: Activity["network"], other: Activity["network"]): Activity["network"] {
  return one && other && { ...addAll(one, other), timeMs: Math.max(one.timeMs, other.timeMs) };
}

export function activityOf(
  rules: readonly string[],
  { bounds }: ShardedSystem,
  reports: readonly ShardReport[],
  verdict: Verdict,
): Activity {
  const { converged, outputs } = verdict;
  const [{ steps, rounds, cycleLength }] = reports;
  const network = reports.map((report) => report.network).reduce(joinTraffic);
  const workers = reports.map(({ ruleCounts, permitWaits, began, ended, idleMs, blockedMs }, shard) => ({
    nodes: bounds[shard + 1] - bounds[shard],
    moves: sum(ruleCounts),
    permitWaits,
    seconds: {
      busy: Math.max(0, ended - began - (idleMs + blockedMs) / 1000),
      idle: idleMs / 1000,
      blocked: blockedMs / 1000,
    },
  }));
  return {
    converged,
    stopped: stopOf(verdict, cycleLength),
    ...(verdict.broken && { broken: verdict.broken }),
    moves: sumOf(workers, "moves"),
    rules: Object.fromEntries(
      rules.map((name, rule) => [name, sum(reports.map(({ ruleCounts }) => ruleCounts[rule]))]),
    ),
    steps,
    rounds,
    cycleLength,
    network,
    outputs,
    workers,
  };
}

/** Counts add up; how it stands is the later one's. An edit may have left the later one with fewer workers. */
export function joinActivities(earlier: Activity, later: Activity): Activity {
  const add = (one?: number, other?: number): number | undefined =>
    one === undefined || other === undefined ? undefined : one + other;
  return {
    ...later,
    moves: earlier.moves + later.moves,
    rules: addAll(earlier.rules, later.rules),
    steps: add(earlier.steps, later.steps),
    rounds: add(earlier.rounds, later.rounds),
    network: earlier.network && addAll(earlier.network, later.network),
    workers: earlier.workers.map(({ moves, permitWaits, seconds }, at) => ({
      nodes: later.workers[at]?.nodes ?? 0,
      ...addAll(
        { moves, permitWaits },
        later.workers[at] && { moves: later.workers[at].moves, permitWaits: later.workers[at].permitWaits },
      ),
      seconds: addAll(seconds, later.workers[at]?.seconds),
    })),
  };
}

export interface ShardReport {
  readonly ruleCounts: readonly number[];
  /** On the clock of `clockSeconds`. */
  readonly began: number;
  readonly ended: number;
  readonly idleMs: number;
  readonly blockedMs: number;
  readonly permitWaits: number;
  readonly steps?: number;
  readonly rounds?: number;
  readonly cycleLength?: number;
  readonly samples?: readonly RuleSample[];
  /** Over a simulated network: the virtual time of the last move, and what was sent. */
  readonly network?: Readonly<Traffic> & { readonly timeMs: number };
}
