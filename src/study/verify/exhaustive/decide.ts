import type { JobSlice } from "../../../runtime/threads/job-slice.js";
import type { RemoteModule } from "../../../runtime/threads/thread.js";
import type { WorkerGroup } from "../../../runtime/threads/worker-group.js";
import { sumOf } from "../../../sums.js";
import type { Wanted } from "../exact/measures.js";
import type { Execution } from "../execution.js";
import type { Failure, Verdict, VerifyProgress } from "../options.js";
import type { Check } from "./checks.js";
import type { EvidenceKind } from "./evidence.js";
import { createTable, GOAL, NO_STATE, recycle, type Table } from "./table.js";

export type Jobs = typeof import("./jobs.js");

/** A further thread pays for its start with about this many states. */
const STATES_A_WORKER = 1 << 19;
/** Up to this many, the first thread would finish the survey while a further one was still starting. */
const QUICK_SURVEY = 1 << 22;
const BURDENING_BYTES = 1 << 26;

function least<Name extends string>(findings: readonly Record<Name, number>[], name: Name): number {
  return Math.min(...findings.map((finding) => finding[name]));
}

/** The verdict on some checks, and the one that has its witness. */
export interface Decided {
  readonly verdict: Verdict;
  readonly check: Check;
  readonly execution: Execution;
  /** Whether that is the worst case in rounds. */
  readonly inRounds: boolean;
}

/** Leads the workers through the passes of one check. Ties go to the first state, so the number of threads never shows. */
export class Decision {
  private readonly group: WorkerGroup<Jobs>;
  private readonly check: Check;
  private readonly workers: number;
  private readonly report: (phase: VerifyProgress["phase"], done: number) => void;
  private table: Table;

  constructor(group: WorkerGroup<Jobs>, most: number, check: Check, report: Decision["report"]) {
    this.group = group;
    this.check = check;
    this.report = report;
    this.workers = Math.min(most, Math.ceil(check.states / STATES_A_WORKER));
    group.warm(this.workers);
    this.table = createTable(check.states);
    if (check.states > BURDENING_BYTES) group.lease.reusable = false;
  }

  async reach(wanted: Wanted): Promise<Decided> {
    const { check } = this;
    await this.group.worker(0).clear(this.table);
    const [reached] = check.restrictsStarts
      ? await this.group.together(1, (jobs) => jobs.keepToStarts(check, this.table))
      : [];
    const surveys = await this.pass("legitimacy", (jobs, slice) => jobs.survey(check, this.table, slice));
    const [unclosed, improper] = [least(surveys, "unclosed"), least(surveys, "improper")];
    let { failure, execution, byFairness, ...convergence } = await this.convergence();
    if (!failure && unclosed !== NO_STATE) [failure, execution] = ["closure", await this.explain("escape", unclosed)];
    if (!failure && improper !== NO_STATE) [failure, execution] = ["property", await this.explain("state", improper)];
    const converges = convergence.divergentStarts === 0;
    const known = {
      convergence: converges,
      alwaysConverges: converges && !byFairness,
      deadlock: failure === "deadlock",
    };
    const [{ measures, mostRounds }] =
      wanted.measures.length > 0 || wanted.within !== undefined
        ? await this.group.together(1, (jobs, slice) => jobs.measure(check, this.table, wanted, known, slice))
        : [{}];
    const inRounds = !failure && mostRounds !== undefined;
    if (!failure) execution = mostRounds ?? execution;
    const verdict = {
      holds: !failure,
      convergence: converges,
      closure: unclosed === NO_STATE,
      property: check.hasProperty ? improper === NO_STATE : null,
      ...(failure && { failure }),
      assignments: 1,
      ...(reached ?? { states: check.states }),
      legitimateStates: sumOf(surveys, "legitimate"),
      ...convergence,
      ...(byFairness && { needsFairness: true }),
      ...measures,
      witness: await this.group.worker(0).witnessOf(check, execution),
    };
    recycle(this.table);
    return { verdict, check, execution, inRounds };
  }

  private async convergence(): Promise<
    Pick<Verdict, "divergentStarts" | "worstSteps"> & { failure?: Failure; execution: Execution; byFairness?: boolean }
  > {
    const { deadlock, endless, deepest, deepestState } = await this.depths();
    if (endless === 0) {
      return { divergentStarts: 0, worstSteps: deepest - GOAL, execution: await this.explain("longest", deepestState) };
    }
    const { randomized, fairness, policy } = this.check;
    const unlucky = randomized && deadlock === NO_STATE ? await this.explain("unlucky") : undefined;
    const trapped = randomized ? await this.settleTraps(true) : endless;
    if (unlucky && trapped === 0) return { divergentStarts: 0, worstSteps: null, execution: unlucky };
    const failure = deadlock === NO_STATE ? "livelock" : "deadlock";
    const execution = await (failure === "livelock" ? this.explain("livelock") : this.explain("state", deadlock));
    const divergent = randomized ? await this.settleTraps(false) : endless;
    const divergentStarts = this.check.restrictsStarts
      ? await this.group.worker(0).endlessStarts(this.check, this.table)
      : divergent;
    // A synchronous daemon neglects no node.
    if (fairness === "none" || policy === "synchronous")
      return { divergentStarts, worstSteps: null, failure, execution };
    const [fair] = await this.group.together(1, (jobs, slice) => jobs.decideFairly(this.check, this.table, slice));
    const outcome = fair.divergentStarts === 0 ? { byFairness: true } : { failure: failure as Failure };
    const shown = failure === "livelock" ? (fair.cycle ?? execution) : execution;
    return { divergentStarts: fair.divergentStarts, worstSteps: null, execution: shown, ...outcome };
  }

  private async depths(): Promise<Record<"deadlock" | "endless" | "deepest" | "deepestState", number>> {
    for (let deadlock = NO_STATE; ; this.table = await this.group.worker(0).widened(this.table)) {
      const findings = await this.pass("schedules", (jobs, slice) => jobs.measureDepths(this.check, this.table, slice));
      deadlock = Math.min(deadlock, least(findings, "deadlock"));
      if (findings.some(({ overflow }) => overflow)) continue;
      const [first] = findings.toSorted((a, b) => b.deepest - a.deepest || a.deepestState - b.deepestState);
      return { ...first, deadlock, endless: sumOf(findings, "endless") };
    }
  }

  /** Repeats rounds until one changes nothing, and returns how many states are then ENDLESS. */
  private async settleTraps(shrinking: boolean): Promise<number> {
    const { check, table } = this;
    for (let round = 0; ; round++) {
      const findings = await this.pass("draws", (jobs, slice) => jobs.trapRound(check, table, shrinking, round, slice));
      const endless = sumOf(findings, "endless");
      if (endless === 0 || sumOf(findings, "changed") === 0) return endless;
    }
  }

  private explain(kind: EvidenceKind, state?: number): Promise<Execution> {
    return this.group.worker(0).explain(this.check, this.table, kind, state);
  }

  private async pass<Finding>(
    phase: VerifyProgress["phase"],
    job: (jobs: RemoteModule<Jobs>, slice: JobSlice) => Promise<Finding>,
  ): Promise<Finding[]> {
    const { states } = this.check;
    const workers = phase === "legitimacy" && states <= QUICK_SURVEY ? 1 : this.workers;
    const findings = await this.group.together(workers, job, (gauges) => {
      const done = gauges.reduce((total, [states]) => total + states, 0);
      if (done < states) this.report(phase, done);
    });
    this.report(phase, states);
    return findings;
  }
}
