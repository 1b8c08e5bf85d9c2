// What the threads of a worst-case search do. Each searches on its own, from a seed of its own.
import type { Draft } from "../../../draft.js";
import { CoppiceError } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { layOut } from "../../../graph/layout.js";
import type { Assumptions, ConstantSources } from "../../../model/assumptions.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../../model/probe.js";
import type { Protocol } from "../../../model/protocol.js";
import { createSetup, type Setup } from "../../../model/setup.js";
import { Random } from "../../../random.js";
import { clockSeconds } from "../../../runtime/clock.js";
import { loadProtocol } from "../../../runtime/definitions.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import { assumptionsOf } from "../../../runtime/rules/assumptions.js";
import { type JobSlice, pacer, showGauges } from "../../../runtime/threads/job-slice.js";
import { runInfo } from "../../../runtime/trace/format.js";
import { eachAssignment } from "../assignments.js";
import { type Daemon, daemonFor } from "../daemons.js";
import { describe, writeTrace } from "../execution.js";
import type { Length, Witness } from "../options.js";
import type { Subject } from "../study.js";
import { type AssignedFind, Contest } from "./contest.js";
import { Search } from "./search.js";

export interface Problem extends Daemon {
  readonly source: Subject["protocol"];
  readonly name: string;
  readonly fairness: Protocol["fairness"];
  /** One for each assignment of the constants. */
  readonly setups: readonly Setup[];
  readonly sources: ConstantSources;
}

export interface Limits {
  /** For all workers together. */
  readonly runs: number;
  readonly deadline: number;
  readonly measure: Length;
}

/** Every assignment of the drawn constants, as in a check. Where they are too many for that, it is the seed's. */
function setupsOn(protocol: Protocol, graph: Graph, subject: Subject): Pick<Problem, "setups" | "sources"> {
  const layout = layOut(graph);
  const setUp = (assigned: Graph): Setup => createSetup(protocol, assigned, { ...subject, layout });
  try {
    const { made, sources } = eachAssignment(protocol, graph, false, setUp);
    return { setups: made, sources: Object.fromEntries(Object.keys(sources).map((name) => [name, "searched"])) };
  } catch (error) {
    if (!(error instanceof CoppiceError && error.code === "LIMIT")) throw error;
    return { setups: [setUp(graph)], sources: {} };
  }
}

export async function prepare(subject: Subject): Promise<Problem> {
  const protocol = await loadProtocol(subject.protocol);
  const daemon = await daemonFor(protocol, subject);
  const assigned = setupsOn(protocol, await loadGraphFor(protocol, subject, subject.seed), subject);
  probe(protocol, assigned.setups[0], SAMPLE_WORK.check);
  return { source: subject.protocol, name: protocol.name, fairness: protocol.fairness, ...assigned, ...daemon };
}

export async function search(
  { source, setups, policy }: Problem,
  limits: Limits,
  slice: JobSlice,
): Promise<AssignedFind | undefined> {
  const { worker, workers, tickets } = slice;
  const protocol = await loadProtocol(source);
  const requirePure = watchPurity(protocol, setups[0]);
  const random = new Random(setups[0].seed, `search ${worker}`);
  const begin = (at: number): Search => new Search(protocol, setups[at], at, policy, limits.measure, random);
  const contest = new Contest(setups.length, begin, random);
  const runs = Math.ceil((limits.runs - worker) / workers);
  const pace = pacer();
  do {
    contest.advance(runs);
    const { best } = contest;
    showGauges(slice, best?.length ?? 0, contest.runs, best?.execution.slots.length ?? 0);
    // A failure ends the search in every worker, unless a number of runs was asked for, which must repeat exactly.
    if (best?.failure && runs === Infinity) Atomics.store(tickets, 0, 1);
    await pace();
  } while (!contest.best?.failure && contest.runs < runs && clockSeconds() < limits.deadline && tickets[0] === 0);
  requirePure();
  return contest.result();
}

export async function present(
  subject: Subject,
  { setups, sources, policy }: Problem,
  { assignment, execution, failure }: AssignedFind,
  draft?: Draft,
): Promise<{ assumptions: Assumptions; witness: Witness }> {
  const protocol = await loadProtocol(subject.protocol);
  const setup = setups[assignment];
  const assumptions = assumptionsOf(protocol, setup, subject, sources);
  const info = { ...runInfo(policy, 1, assumptions), finding: { tool: "worst", failure } } as const;
  if (draft) writeTrace(draft, protocol, setup, execution, info);
  return { assumptions, witness: describe(protocol, setup, execution) };
}
