import type { ReplayResult } from "../../runtime/trace/replay.js";
import { counted, html, type Markup, numeral, section, table } from "../html.js";
import type { Page } from "../page.js";
import { MAX_DRAWN_EDGES, MAX_DRAWN_NODES } from "./film-recorder.js";
import { PLAYER_SCRIPTS, playerMarkup } from "./player-markup.js";
import type { Recording } from "./recording.js";

const LISTED_WORKERS = 32;
const UNDRAWN =
  `This run is too large to draw: a drawing takes up to ${numeral(MAX_DRAWN_NODES)} nodes and ` +
  `${numeral(MAX_DRAWN_EDGES)} edges, counted afresh at each edit of the graph.`;

export async function runPage(recording: Recording, result: ReplayResult): Promise<Page> {
  const { policy, workers, seed, params, allowAdjacent } = recording.header;
  const { protocol, nodes, moves, steps, faults, outputs, cycleLength, violation } = result;
  const film = await recording.film.finish(violation ? undefined : cycleLength);
  const curves = html`<div id="curves" class="row">${await recording.curves.charts(film ? "small" : "large")}</div>`;
  const notes = [!film && UNDRAWN, faults > 0 && " Dashed lines mark faults."].filter((note) => note !== false);
  return {
    title: `${protocol} on ${counted(nodes, "node")}`,
    verdict: verdictOf(result),
    facts: [
      ...Object.entries(outputs).map(
        ([name, value]) => [name, typeof value === "number" ? numeral(value) : String(value ?? "none")] as const,
      ),
      ["moves", numeral(moves)],
      steps !== moves && ["steps", numeral(steps)],
      faults > 0 && ["faults", numeral(faults)],
      ["policy", allowAdjacent ? `${policy}, neighbours may move together` : policy],
      ["workers", numeral(workers)],
      ...Object.entries(params).map(([name, value]) => [name, String(value)] as const),
      ["seed", seed],
    ],
    body: [
      film && playerMarkup(film),
      section("Over time", notes.join(""), curves),
      section("Moves", null, html`<div class="row">${moveTables(recording, moves)}</div>`),
    ],
    scripts: film ? PLAYER_SCRIPTS : [],
  };
}

function verdictOf({ violation, stopped, cycleLength }: ReplayResult): Page["verdict"] {
  if (violation) return { isGood: false, text: `Not valid at line ${violation.line}: ${violation.message}` };
  if (cycleLength) return { isGood: false, text: `Livelock: a cycle of ${counted(cycleLength, "step")}` };
  if (stopped === "violation") return { isGood: false, text: "Legitimate, but it lacks the protocol's property" };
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
