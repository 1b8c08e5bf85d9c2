import type { Finding } from "../../runtime/trace/format.js";
import type { ReplayResult } from "../../study/replay.js";
import { counted, html, type Markup, numeral, section, table } from "../html.js";
import type { Page } from "../page.js";
import { assumptionRows, failureText, witnessText } from "../wording.js";
import { MAX_DRAWN_EDGES, MAX_DRAWN_NODES } from "./film-recorder.js";
import { PLAYER_SCRIPTS, playerMarkup } from "./player-markup.js";
import type { Recording } from "./recording.js";

const LISTED_WORKERS = 32;
const UNDRAWN =
  `This run is too large to draw: a drawing takes up to ${numeral(MAX_DRAWN_NODES)} nodes and ` +
  `${numeral(MAX_DRAWN_EDGES)} edges, counted afresh at each edit of the graph.`;

export async function runPage(recording: Recording, result: ReplayResult): Promise<Page> {
  const { workers, seed } = recording.header;
  const { protocol, nodes, moves, steps, faults, outputs, cycleLength, violation, policy, graph, finding } = result;
  const film = await recording.film.finish(violation ? undefined : cycleLength);
  const curves = html`<div id="curves" class="row">${await recording.curves.charts(film ? "small" : "large")}</div>`;
  const notes = [!film && UNDRAWN, faults > 0 && " Dashed lines mark faults."].filter((note) => note !== false);
  const size = counted(nodes, "node");
  return {
    title: `${protocol} on ${graph === undefined ? size : `${graph}, ${size}`}`,
    verdict: verdictOf(result),
    facts: [
      ...Object.entries(outputs).map(
        ([name, value]) => [name, typeof value === "number" ? numeral(value) : String(value ?? "none")] as const,
      ),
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
      film && playerMarkup(film),
      section("Over time", notes.join(""), curves),
      section("Moves", null, html`<div class="row">${moveTables(recording, moves)}</div>`),
    ],
    scripts: film ? PLAYER_SCRIPTS : [],
  };
}

function findingNote(finding: Finding, { converged, policy }: ReplayResult): string {
  const { tool, failure, states = 0, graphs = 1, assignments = 1 } = finding;
  const covered = [
    counted(states, "state"),
    graphs > 1 && `on ${counted(graphs, "graph")}`,
    assignments > graphs && `over ${counted(assignments, "assignment")} of the constants`,
  ].filter((part) => part !== false);
  const work = tool === "verify" ? `checked ${covered.join(", ")}` : "searched starts and schedules";
  return `coppice ${tool} ${work} under the ${policy} daemon. ${failure ? "This is its counterexample." : witnessText(finding, converged)}`;
}

function findingVerdict({ tool, failure, byLuck }: Finding, result: ReplayResult): Page["verdict"] {
  const { steps, moves, converged, cycleLength = 0 } = result;
  if (failure) return { isGood: false, text: failureText(failure, steps, counted(cycleLength, "step")) };
  if (tool === "verify") return { isGood: true, text: byLuck ? "Holds with probability 1" : "Holds" };
  return { isGood: converged, text: `At least ${counted(moves, "move")}: a lower bound on the worst case` };
}

function verdictOf(result: ReplayResult): Page["verdict"] {
  const { violation, stopped, cycleLength, finding } = result;
  if (violation) return { isGood: false, text: `Not valid at line ${violation.line}: ${violation.message}` };
  if (finding) return findingVerdict(finding, result);
  if (cycleLength) return { isGood: false, text: `Livelock: a cycle of ${counted(cycleLength, "step")}` };
  if (stopped === "violation") return { isGood: false, text: failureText("property", result.steps, "") };
  if (stopped === "stuck") return { isGood: false, text: "Stuck: no node is enabled, and the state is not legitimate" };
  return { isGood: stopped === "converged", text: stopped === "converged" ? "Converged" : "Not converged" };
}

function moveTables({ machine, curves, movesByWorker }: Recording, moves: number): Markup[] {
  const shares = (title: string, rows: [string | number, number][]): Markup =>
    table(rows, [
      { title, cell: ([name]) => name, isText: true },
      { title: "Moves", cell: ([, count]) => numeral(count) },
      { title: "Share", cell: ([, count]) => `${((100 * count) / Math.max(1, moves)).toFixed(1)}%` },
    ]);
  const byRule = shares(
    "Rule",
    machine.protocol.rules.map((name, rule) => [name, curves.byRule[rule]]),
  );
  const workers = [...movesByWorker].sort(([one], [other]) => one - other);
  return workers.length > 1 && workers.length <= LISTED_WORKERS ? [byRule, shares("Worker", workers)] : [byRule];
}
