// What `fuzz` asks of its workers.

import type { Draft } from "../../../draft.js";
import { CoppiceError } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import type { ActorMachine } from "../../../model/actors/machine.js";
import type { Pending } from "../../../model/actors/pending.js";
import type { ActorStep } from "../../../model/actors/steps.js";
import { actorConstants } from "../../../model/assumptions.js";
import type { BrokenCondition } from "../../../model/execution.js";
import { purely } from "../../../model/purity.js";
import { loadActor } from "../../../runtime/definitions.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import type { ProblemOptions } from "../../../runtime/problem-options.js";
import { type JobSlice, pacer, showGauges } from "../../../runtime/threads/job-slice.js";
import { requireOngoing } from "../../../runtime/threads/thread-lease.js";
import { writeActorTrace } from "../../../runtime/trace/actor-writer.js";
import { sum } from "../../../sums.js";
import { groundsOf, tracedVerdict } from "../actor-check.js";
import { brokenAfter, play, stepFor, unrepeatable } from "../counterexample.js";
import type { ExploredStep } from "../interleavings/options.js";
import { shrink } from "../shrink.js";
import { Campaign, type Plan } from "./campaign.js";
import type { FuzzResult } from "./options.js";
import type { Lengths } from "./trial.js";

const SAMPLE_RUNS = 6;
const LEAST_MAX_STEPS = 1000;
/** The first few runs, and then one in this many, are on a machine that looks for slips. That is many times as slow. */
const SUSPICIOUS_RUNS = 4;
const SUSPICIOUS_EVERY = 127;

export type Totals = Record<keyof NonNullable<FuzzResult["totals"]>, number>;

export interface Tally extends Totals {
  /** The `sometimes` conditions that none of its runs met. */
  unmet: string[];
}

export async function load(
  actor: Plan["actor"],
  problem: ProblemOptions | undefined,
  seed: number,
): Promise<Graph | undefined> {
  const loaded = await loadActor(actor);
  return problem && loadGraphFor(loaded, problem, seed);
}

/** Learns how long an execution is from a few that are not judged. Of those that never end, it takes the first part. */
export async function measure(plan: Plan, given: number | undefined): Promise<Lengths> {
  const campaign = await Campaign.open({ ...plan, drops: 0, duplicates: 0, crashes: 0 });
  const size = plan.graph.nodes + plan.graph.targets.length;
  const limits = { expectedSteps: 4 * size, maxSteps: given ?? Math.max(10 * LEAST_MAX_STEPS, 100 * size) };
  const ended: number[] = [];
  for (let run = 1; run <= SAMPLE_RUNS; run++) {
    const trial = campaign.trialOf(-run, limits, true);
    const { machine } = trial;
    try {
      purely(() => trial.run((step, pending) => void machine.apply(step, pending)));
    } catch (error) {
      // A run that counts will report it.
      if (!(error instanceof CoppiceError)) throw error;
    }
    await machine.settle();
    if (trial.steps < limits.maxSteps) ended.push(trial.steps);
  }
  const maxSteps = given ?? Math.max(LEAST_MAX_STEPS, 10 * Math.max(size, ...ended));
  const mean = sum(ended) / ended.length;
  return { expectedSteps: Math.max(1, Math.round(ended.length > 0 ? mean : maxSteps / 2)), maxSteps };
}

function isTrusted(run: number): boolean {
  return run >= SUSPICIOUS_RUNS && run % SUSPICIOUS_EVERY !== 0;
}

/**
 * Makes runs until there are none left below `limit[0]`, and lowers that to the number of one that fails or throws.
 * Every run before it is still made, so the first to fail is the same on any number of workers.
 */
export async function search(plan: Plan, lengths: Lengths, limit: Int32Array, slice: JobSlice): Promise<Tally> {
  const campaign = await Campaign.open(plan);
  const tally = {
    steps: 0,
    drops: 0,
    duplicates: 0,
    crashes: 0,
    cutOff: 0,
    unmet: Object.keys(campaign.actor.sometimes),
  };
  const pace = pacer();
  for (
    let made = 1, run = Atomics.add(slice.tickets, 0, 1);
    run < Atomics.load(limit, 0);
    made++, run = Atomics.add(slice.tickets, 0, 1)
  ) {
    const trial = campaign.trialOf(run, lengths, isTrusted(run));
    const { machine, struck } = trial;
    const take = (step: ActorStep, pending: Pending | undefined): BrokenCondition | undefined => {
      const broken = brokenAfter(machine, step, pending);
      if (tally.unmet.length > 0 && machine.begun && !broken) {
        tally.unmet = tally.unmet.filter((name) => !machine.observer.holds("sometimes", name));
      }
      return broken;
    };
    let failed: boolean;
    try {
      failed = purely(() => trial.run(take)) !== undefined;
      await machine.settle();
    } catch {
      // `conclude` makes the run again, and throws the same.
      failed = true;
    }
    for (let old = Atomics.load(limit, 0); failed && run < old; ) old = Atomics.compareExchange(limit, 0, old, run);
    tally.steps += trial.steps;
    tally.cutOff += Number(!trial.ended);
    for (const kind of ["drops", "duplicates", "crashes"] as const) tally[kind] += struck[kind];
    showGauges(slice, made);
    await pace();
  }
  return tally;
}

/** Takes a step, and notes it in terms that outlast the removal of others. So its draws are kept too. */
function take(
  machine: ActorMachine,
  step: ActorStep,
  pending: Pending | undefined = machine.pendingOf(step),
): { intent: ExploredStep; broken: BrokenCondition | undefined } {
  const broken = brokenAfter(machine, step, pending);
  const { node: actor, kind, ...rest } = step as ActorStep & { node: number };
  const draws = machine.drawn.length > 0 ? machine.drawn : undefined;
  const intent = {
    ...rest,
    actor,
    kind: kind === "deliver" ? "message" : kind,
    ...("number" in step && { message: pending?.payload }),
    events: [],
    draws,
  };
  return { intent: intent as ExploredStep, broken };
}

function withoutNumbers({ kind, name }: BrokenCondition): string {
  return `${kind} ${kind === "error" ? name.replace(/\d+/g, "") : name}`;
}

/** Each run drew its own. */
function withoutDrawn(constants: FuzzResult["constants"]): FuzzResult["constants"] {
  return Object.fromEntries(
    Object.entries(constants).map(([name, each]) => [name, each.source === "seed" ? { source: each.source } : each]),
  );
}

export type Conclusion = Omit<FuzzResult, "runs" | "totals" | "workers" | "seconds">;

/** How the search ended: at a run that failed, with a `sometimes` condition that was never met, or neither. */
export interface Ending {
  readonly runs: number;
  readonly failed: boolean;
  readonly unmet: string | undefined;
  /** Whether every run was cut off. */
  readonly noneEnded: boolean;
  /** The lease's, for a job on the calling thread. */
  readonly ended: Int32Array;
}

/** Makes the run that failed again and shrinks it. Without one, the trace gets the first run. */
export async function conclude(
  plan: Plan,
  lengths: Lengths,
  ending: Ending,
  graphName: string | undefined,
  draft: Draft | undefined,
): Promise<Conclusion> {
  const campaign = await Campaign.open(plan);
  const { actor } = campaign;
  if (!ending.failed && ending.noneEnded && Object.keys(actor.atEnd).length > 0) {
    const steps = `${lengths.maxSteps.toLocaleString("en")} steps (maxSteps, --max-steps)`;
    throw new CoppiceError("LIMIT", `no run came to an end within ${steps}, so atEnd was never checked`);
  }
  const run = ending.failed ? ending.runs - 1 : 0;
  const trial = campaign.trialOf(run, lengths, false);
  const { setup } = trial.machine;
  const intents: ExploredStep[] = [];
  const found = purely(() =>
    trial.run((step, pending) => {
      const { intent, broken } = take(trial.machine, step, pending);
      intents.push(intent);
      return broken;
    }),
  );
  await trial.machine.settle();
  if (ending.failed && !found) throw unrepeatable(actor);
  const rerun = {
    start: (): ActorMachine => campaign.machineOf(setup, true),
    stepFor: (machine: ActorMachine, intent: ExploredStep): ActorStep | undefined => stepFor(machine, intent, false),
    take,
  };
  const pace = pacer();
  const paceOrStop = (): Promise<void> | undefined => {
    requireOngoing(ending.ended);
    return pace();
  };
  const shortest = found
    ? await shrink(rerun, intents, (broken) => withoutNumbers(broken) === withoutNumbers(found), paceOrStop)
    : intents;
  const { steps, story, broken } = play(campaign.machineOf(setup, false), shortest, false);
  if (found && !broken) throw unrepeatable(actor);
  const violation = broken
    ? { ...broken, story, foundSteps: trial.steps }
    : ending.unmet !== undefined && { kind: "sometimes", name: ending.unmet, story: [], foundSteps: 0 };
  const policies = (found ? [campaign.policyOf(run)] : campaign.policies).map(({ definition }) => definition.name);
  const conclusion = {
    holds: !violation,
    steps: broken ? story.length : 0,
    ...(violation && { violation: violation as FuzzResult["violation"] }),
    ...groundsOf(actor, setup, plan, graphName),
    ...(!found && { constants: withoutDrawn(actorConstants(setup)) }),
    seed: plan.seed,
    policies: [...new Set(policies)],
    maxSteps: lengths.maxSteps,
  };
  const info = {
    tool: "fuzz",
    graphName,
    wire: { delay: plan.delay },
    verdict: tracedVerdict(conclusion, { runs: ending.runs }),
  } as const;
  if (draft) writeActorTrace(draft, actor, setup, steps, info);
  return conclusion;
}
