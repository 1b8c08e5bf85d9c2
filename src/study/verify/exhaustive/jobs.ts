// What the threads of an exhaustive check do. They keep nothing between calls: the table holds all that is known.

import type { Draft } from "../../../draft.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../../model/probe.js";
import { guarded } from "../../../model/protocol-fault.js";
import { loadProtocol } from "../../../runtime/definitions.js";
import { mapGraphsFor } from "../../../runtime/problem.js";
import { type JobSlice, pacer, showGauges } from "../../../runtime/threads/job-slice.js";
import { type Finding, runInfo } from "../../../runtime/trace/format.js";
import { daemonFor } from "../daemons.js";
import type { ExactAnalysis, Known } from "../exact/analysis.js";
import type { Wanted } from "../exact/measures.js";
import { describe, type Execution, writeTrace } from "../execution.js";
import type { Witness } from "../options.js";
import type { Subject } from "../study.js";
import { type Case, type Check, caseOf, checksOn } from "./checks.js";
import { type DepthFinding, Depths } from "./depths.js";
import { type EvidenceKind, evidence } from "./evidence.js";
import { StateSpace } from "./space.js";
import { countEndlessStarts, ruleOutUnreachable } from "./starts.js";
import { Survey, type SurveyFinding } from "./survey.js";
import { ENDLESS, type Pass, type Table } from "./table.js";
import { type TrapFinding, TrapRound } from "./traps.js";
import { treesFor } from "./trees.js";

export { clear, widened } from "./table.js";

const CHUNK_STATES = 1 << 16;

export async function prepare(subject: Subject): Promise<Case[]> {
  const protocol = await loadProtocol(subject.protocol);
  const daemon = await daemonFor(protocol, subject);
  return mapGraphsFor(protocol, subject, subject.seed, (graph, isOneOfMany) =>
    caseOf(protocol, graph, subject, daemon, isOneOfMany),
  );
}

export async function prepareTrees(subject: Subject, nodes: number): Promise<Case[]> {
  const protocol = await loadProtocol(subject.protocol);
  const daemon = await daemonFor(protocol, subject);
  // The largest come first, so that a refusal comes at once.
  return Array.from(treesFor(protocol, nodes), (tree) => caseOf(protocol, tree, subject, daemon, false)).reverse();
}

export async function checksOf(subject: Subject, { graph, everyRoot }: Case): Promise<Check[]> {
  const protocol = await loadProtocol(subject.protocol);
  return checksOn(protocol, graph, subject, await daemonFor(protocol, subject), everyRoot);
}

/** A check takes one evaluation to stand for all, so an impure rule could be proved right. */
export async function lookForSlips({ source, setup }: Check, thoroughly: boolean): Promise<void> {
  probe(await loadProtocol(source), setup, thoroughly ? SAMPLE_WORK.check : SAMPLE_WORK.run);
}

async function spaceOf({ source, setup, policy }: Check): Promise<StateSpace> {
  return new StateSpace(await loadProtocol(source), setup, policy);
}

async function scan<Found>(check: Check, slice: JobSlice, begin: (space: StateSpace) => Pass<Found>): Promise<Found> {
  const space = await spaceOf(check);
  const pass = begin(space);
  const pace = pacer();
  const requirePure = watchPurity(space.machine.protocol, check.setup);
  for (;;) {
    let from = Atomics.add(slice.tickets, 0, 1) * CHUNK_STATES;
    if (from >= check.states) break;
    for (const to = Math.min(from + CHUNK_STATES, check.states); from < to; await pace()) {
      from = guarded(space.machine, () => pass.advance(from, to));
      showGauges(slice, pass.done);
    }
  }
  requirePure();
  return pass.finding;
}

export async function keepToStarts(check: Check, table: Table): Promise<{ starts: number; states: number }> {
  return ruleOutUnreachable(await spaceOf(check), table);
}

export async function endlessStarts(check: Check, table: Table): Promise<number> {
  return countEndlessStarts(await spaceOf(check), table);
}

export function survey(check: Check, table: Table, slice: JobSlice): Promise<SurveyFinding> {
  return scan(check, slice, (space) => new Survey(space, table));
}

export function measureDepths(check: Check, table: Table, slice: JobSlice): Promise<DepthFinding> {
  return scan(check, slice, (space) => new Depths(space.steps, table, slice.worker % 2 === 1));
}

export function trapRound(
  check: Check,
  table: Table,
  shrinking: boolean,
  round: number,
  slice: JobSlice,
): Promise<TrapFinding> {
  // News travels far in one round only in the direction of the scan, so that alternates.
  return scan(check, slice, (space) => new TrapRound(space, table, shrinking, round % 2 === 1));
}

/** Without a state, it takes the first that is ENDLESS. */
export async function explain(check: Check, table: Table, kind: EvidenceKind, state?: number): Promise<Execution> {
  const space = await spaceOf(check);
  return guarded(space.machine, () => evidence(space, table, kind, state ?? table.indexOf(ENDLESS)));
}

async function analyse<Result>(
  check: Check,
  table: Table,
  slice: JobSlice,
  work: (analysis: ExactAnalysis) => Promise<Result>,
): Promise<Result> {
  const [space, { ExactAnalysis }] = await Promise.all([spaceOf(check), import("../exact/analysis.js")]);
  const pace = pacer();
  const pause = (): Promise<void> | undefined => {
    showGauges(slice, 0);
    return pace();
  };
  return work(new ExactAnalysis(space, check.policy, table, pause));
}

export function decideFairly(check: Check, table: Table, slice: JobSlice): ReturnType<ExactAnalysis["fairly"]> {
  return analyse(check, table, slice, (analysis) => analysis.fairly(check.fairness));
}

export function measure(
  check: Check,
  table: Table,
  wanted: Wanted,
  known: Known,
  slice: JobSlice,
): ReturnType<ExactAnalysis["measure"]> {
  return analyse(check, table, slice, (analysis) => analysis.measure(wanted, known));
}

export async function witnessOf({ source, setup }: Check, execution: Execution): Promise<Witness> {
  return describe(await loadProtocol(source), setup, execution);
}

export async function save(draft: Draft, check: Check, execution: Execution, finding: Finding): Promise<void> {
  const { source, setup, policy, assumptions } = check;
  writeTrace(draft, await loadProtocol(source), setup, execution, { ...runInfo(policy, 1, assumptions), finding });
}
