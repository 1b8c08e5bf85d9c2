// What the threads of a worst-case search do. Each searches on its own, from a seed of its own.
import type { Draft } from "../../../draft.js";
import { layOut } from "../../../graph/layout.js";
import type { Assumptions } from "../../../model/assumptions.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../../model/probe.js";
import type { Protocol } from "../../../model/protocol.js";
import { guarded } from "../../../model/protocol-fault.js";
import { createSetup, type Setup } from "../../../model/setup.js";
import { Random } from "../../../random.js";
import { clockSeconds } from "../../../runtime/clock.js";
import { loadProtocol } from "../../../runtime/definitions.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import { assumptionsOf } from "../../../runtime/rules/assumptions.js";
import { type JobSlice, pacer, showGauges } from "../../../runtime/threads/job-slice.js";
import { runInfo } from "../../../runtime/trace/format.js";
import { type Daemon, daemonFor } from "../daemons.js";
import { describe, writeTrace } from "../execution.js";
import type { Length, Witness } from "../options.js";
import type { Subject } from "../study.js";
import { Annealing, type Find } from "./annealing.js";
import { Endgame, hasEndgame } from "./endgame.js";
import { Player } from "./player.js";

export interface Problem extends Daemon {
  readonly source: Subject["protocol"];
  readonly name: string;
  readonly fairness: Protocol["fairness"];
  readonly setup: Setup;
  readonly assumptions: Assumptions;
}

export interface Limits {
  /** For all workers together. */
  readonly runs: number;
  readonly deadline: number;
  readonly measure: Length;
}

export async function prepare(subject: Subject): Promise<Problem> {
  const protocol = await loadProtocol(subject.protocol);
  const daemon = await daemonFor(protocol, subject);
  const graph = await loadGraphFor(protocol, subject, subject.seed);
  const setup = createSetup(protocol, graph, { ...subject, layout: layOut(graph) });
  probe(protocol, setup, SAMPLE_WORK.check);
  return {
    source: subject.protocol,
    name: protocol.name,
    fairness: protocol.fairness,
    setup,
    ...daemon,
    assumptions: assumptionsOf(protocol, setup, subject),
  };
}

export async function search({ source, setup, policy }: Problem, limits: Limits, slice: JobSlice): Promise<Find> {
  const { worker, workers, tickets } = slice;
  const protocol = await loadProtocol(source);
  const requirePure = watchPurity(protocol, setup);
  const endgame = hasEndgame(protocol, setup, policy, limits.measure)
    ? new Endgame(protocol, setup, limits.measure)
    : undefined;
  const player = new Player(protocol, setup, policy, limits.measure, endgame?.table);
  const annealing = guarded(
    player.machine,
    () => new Annealing(player, new Random(setup.seed, `search ${worker}`), endgame),
  );
  const runs = Math.ceil((limits.runs - worker) / workers);
  const pace = pacer();
  do {
    guarded(player.machine, () => annealing.advance(runs));
    showGauges(slice, annealing.longest, annealing.runs, annealing.moves);
    // A failure ends the search in every worker, unless a number of runs was asked for, which must repeat exactly.
    if (annealing.failed && runs === Infinity) Atomics.store(tickets, 0, 1);
    await pace();
  } while (!annealing.failed && annealing.runs < runs && clockSeconds() < limits.deadline && tickets[0] === 0);
  requirePure();
  return annealing.result();
}

export async function present(
  { source, setup, policy, assumptions }: Problem,
  { execution, failure }: Find,
  draft?: Draft,
): Promise<Witness> {
  const protocol = await loadProtocol(source);
  if (draft)
    writeTrace(draft, protocol, setup, execution, {
      ...runInfo(policy, 1, assumptions),
      finding: { tool: "worst", failure },
    });
  return describe(protocol, setup, execution);
}
