import type { Finding } from "../../runtime/trace/format.js";
import type { ReplayResult } from "../../study/replay.js";
import { SHORT_LABELS } from "../chart.js";
import { html, type Markup, numeral, section, table } from "../html.js";
import type { Page } from "../page.js";
import { assumptionRows, daemonName, failureText, plural, witnessText } from "../wording.js";
import type { Plot } from "./curves.js";
import { outputFacts, PLAYER_SCRIPTS, playerMarkup, titleOf } from "./player-markup.js";
import type { RuleRecording } from "./rule-recording.js";

const LISTED_WORKERS = 32;

export async function rulePage(recording: RuleRecording, result: ReplayResult): Promise<Page> {
  const { workers, seed } = recording.header;
  const { protocol, nodes, moves, steps, faults, outputs, cycleLength, violation, policy, graph, finding } = result;
  const timeline = await recording.finish(violation ? undefined : cycleLength);
  return {
    title: titleOf(protocol, graph, nodes),
    verdict: verdictOf(result),
    facts: [
      ...outputFacts(outputs),
      ["moves", numeral(moves)],
      steps !== moves && ["steps", numeral(steps)],
      faults > 0 && ["faults", numeral(faults)],
      [finding ? "daemon" : "policy", policy],
      !finding && ["workers", numeral(workers)],
      ...assumptionRows({ ...result, graph: undefined }),
      ["seed", seed],
    ],
    body: [
      finding && !violation && html`<p class="note" id="finding">${findingNote(finding, result)}</p>`,
      timeline && playerMarkup(timeline),
      await recording.curves.section("moves", moves, timeline !== undefined, plotsOf(recording)),
      section("Moves", null, html`<div class="row">${moveTables(recording, moves)}</div>`),
    ],
    scripts: timeline ? PLAYER_SCRIPTS : [],
  };
}

function plotsOf({ machine, gauges, curves: { samples } }: RuleRecording): Plot[] {
  const fieldPlots = gauges.fields.map((name, field): Plot => {
    const first = 1 + 2 * field;
    const top = Math.max(...samples.map(({ values }) => values[first]));
    const powers = Array.from({ length: Math.floor(Math.log10(Math.max(1, top))) + 1 }, (_, power) => 10 ** power);
    const isWide = top >= 100 && samples.every(({ values }) => values[first + 1] >= 0);
    const y = isWide
      ? { scale: { type: "symlog" }, axis: { values: [0, ...powers], ...SHORT_LABELS } }
      : { axis: { tickCount: 5 } };
    return { title: `Each node's ${name}`, series: ["highest", "mean"], samples, first, y };
  });
  return [
    { title: "Enabled nodes", series: ["enabled"], samples, first: 0 },
    ...fieldPlots,
    { title: "Moves by rule", series: machine.protocol.rules, samples, first: 1 + 2 * fieldPlots.length },
  ];
}

function findingNote(finding: Finding, { converged, policy }: ReplayResult): string {
  const { tool, failure, states = 0, graphs = 1, assignments = 1 } = finding;
  const covered = [
    plural(states, "state"),
    graphs > 1 && `on ${plural(graphs, "graph")}`,
    assignments > graphs && `over ${plural(assignments, "assignment")} of the constants`,
  ].filter((part) => part !== false);
  const work = tool === "verify" ? `checked ${covered.join(", ")}` : "searched starts and schedules";
  return `coppice ${tool} ${work} under the ${daemonName(policy, finding.fairness)} daemon. ${failure ? "This is its counterexample." : witnessText(finding, converged)}`;
}

function findingVerdict({ tool, failure, byLuck, fairness }: Finding, result: ReplayResult): Page["verdict"] {
  const { steps, moves, converged, cycleLength = 0 } = result;
  if (failure) return { isGood: false, text: failureText(failure, steps, cycleLength, result.broken) };
  const holds = `Holds${byLuck ? " with probability 1" : ""}${fairness ? ` under ${fairness} fairness` : ""}`;
  if (tool === "verify") return { isGood: true, text: holds };
  return { isGood: converged, text: `At least ${plural(moves, "move")}: a lower bound on the worst case` };
}

function verdictOf(result: ReplayResult): Page["verdict"] {
  const { violation, stopped, cycleLength, finding } = result;
  if (violation) return { isGood: false, text: `Not valid at line ${violation.line}: ${violation.message}` };
  if (finding) return findingVerdict(finding, result);
  if (cycleLength) return { isGood: false, text: `Livelock: a cycle of ${plural(cycleLength, "step")}` };
  if (stopped === "violation") return { isGood: false, text: failureText("property", result.steps, 0, result.broken) };
  if (stopped === "stuck") return { isGood: false, text: "Stuck: no node is enabled, and the state is not legitimate" };
  return { isGood: stopped === "converged", text: stopped === "converged" ? "Converged" : "Not converged" };
}

function moveTables({ machine, byRule: counts, movesByWorker }: RuleRecording, moves: number): Markup[] {
  const shares = (title: string, rows: [string | number, number][]): Markup =>
    table(rows, [
      { title, cell: ([name]) => name, isText: true },
      { title: "Moves", cell: ([, count]) => numeral(count) },
      { title: "Share", cell: ([, count]) => `${((100 * count) / Math.max(1, moves)).toFixed(1)}%` },
    ]);
  const byRule = shares(
    "Rule",
    machine.protocol.rules.map((name, rule) => [name, counts[rule]]),
  );
  const workers = Object.entries(movesByWorker);
  return workers.length > 1 && workers.length <= LISTED_WORKERS ? [byRule, shares("Worker", workers)] : [byRule];
}
