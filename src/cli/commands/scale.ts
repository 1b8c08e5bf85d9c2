import type { Command } from "commander";
import { scale } from "../../report/index.js";
import { count, modelText, plural } from "../../report/wording.js";
import { isActor } from "../../runtime/definitions.js";
import type { ScaleOptions } from "../../study/sweep/scale/options.js";
import type { ScaleResult, ScaleRow } from "../../study/sweep/scale/result.js";
import { FAULT_FLAGS, TIME_FLAGS, WIRE_FLAGS, WIRE_HEADING } from "../actor-flags.js";
import { number } from "../arguments.js";
import { figure, withInterval } from "../estimates.js";
import { addFlags, type Flags, readFlags, refuseFlags } from "../flags.js";
import { interruption } from "../interruption.js";
import { numbers } from "../lists.js";
import { conclude, table } from "../output.js";
import { GRAPH_HELP, PROBLEM_FLAGS, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { RULE_FLAGS } from "../rule-flags.js";

const MEASURING_FLAGS: Flags<Pick<ScaleOptions, "workers" | "repeats" | "warmups" | "out">> = {
  workers: ["--workers <N...>", "the worker counts to compare with one (default: 2, 4, … up to the cores)", numbers],
  repeats: ["--repeats <N>", "measured runs of each combination (default: 10)", number],
  warmups: ["--warmups <N>", "runs of each before those (default: 2)", number],
  out: ["--out <folder>", "write scale.csv, runs.csv, scale.json and report.html"],
};

const RULES_ONLY: Flags<Pick<ScaleOptions, "moveCostsUs" | "policy" | keyof typeof RULE_FLAGS>> = {
  moveCostsUs: ["--move-cost <microseconds...>", "times to spend in every move (default: 0, 0.1, 1, 10)", numbers],
  policy: ["--policy <policy>", "a name or a module's path, as for coppice run"],
  ...RULE_FLAGS,
};

const ACTORS_ONLY = { ...TIME_FLAGS, ...FAULT_FLAGS };

const EXAMPLES = `
Examples:
  coppice scale election --graph random:100000 --workers 1,2 --move-cost 0,1
  coppice scale gossip.ts --graph regular:100000,20 --delay uniform:1,10 --until 10000`;

export function define(command: Command): void {
  command.argument("<protocol>", PROTOCOL_HELP).requiredOption("--graph <graph>", GRAPH_HELP);
  addFlags(command, { ...PROBLEM_FLAGS, ...MEASURING_FLAGS });
  addFlags(command, WIRE_FLAGS, WIRE_HEADING);
  addFlags(command, RULES_ONLY, "Rule protocols:");
  addFlags(command, ACTORS_ONLY, "Message actors, in virtual time:");
  command.addHelpText("after", EXAMPLES).action((protocol: string) => act(protocol, command));
}

async function act(protocol: string, command: Command): Promise<void> {
  const actor = await isActor(protocol);
  if (actor) refuseFlags(command, RULES_ONLY, protocol, "actor");
  else refuseFlags(command, ACTORS_ONLY, protocol, "rules");
  const { graph, json } = command.opts<{ graph: string; json?: boolean }>();
  const wire = readFlags(command, WIRE_FLAGS);
  const options = {
    ...readFlags(command, PROBLEM_FLAGS),
    ...readFlags(command, MEASURING_FLAGS),
    ...readFlags(command, RULES_ONLY),
    ...readFlags(command, TIME_FLAGS),
    ...readFlags(command, FAULT_FLAGS),
    ...(actor ? wire : Object.keys(wire).length > 0 && { network: wire }),
  };
  const progress = await showProgress("runs");
  const control = { signal: interruption.signal(), onProgress: progress.update };
  const result = await scale({ ...options, protocol, graph, ...control }).finally(progress.stop);
  conclude(json, result, () => describe(result, options.out), result.converged);
}

/** Each column's title, and its cell. */
function columnsOf({ model, repeats }: ScaleResult): [string, (row: ScaleRow) => string][] {
  const columns: Record<string, false | ((row: ScaleRow) => string)> = {
    "move cost": !model && (({ moveCostUs }): string => `${moveCostUs} µs`),
    workers: ({ workers }): string => String(workers),
    "time (ms)": ({ seconds }): string =>
      seconds ? withInterval(seconds.mean, seconds.meanInterval, (value) => figure(1000 * value, 3)) : "-",
    "speed-up": ({ speedUp }): string =>
      speedUp ? withInterval(speedUp.value, speedUp.interval, (value) => value.toFixed(2)) : "-",
    moves: !model && (({ moves }): string => figure(moves?.mean)),
    "cut edges": !model && (({ cutEdges }): string => count(cutEdges)),
    "permit waits": !model && (({ permitWaits }): string => figure(permitWaits?.mean, 3)),
    busy: ({ shares }): string => (shares ? `${Math.round(100 * shares.busy)}%` : "-"),
    "": ({ converged }): string =>
      converged < repeats ? `${repeats - converged} ${model ? "BROKE A CONDITION" : "DID NOT CONVERGE"}` : "",
  };
  return Object.entries(columns).flatMap(([title, cell]) => (cell ? [[title, cell]] : []));
}

function describe(result: ScaleResult, out: string | undefined): string {
  const { protocol, graph, policy, seed, repeats, machine, rows, events, model } = result;
  const each = events === undefined ? "" : ` of ${plural(events, "event")}`;
  const notes = [
    `Means of ${plural(repeats, "run")}${each}, with 95% confidence intervals, on ${plural(machine.cores, "core")}.`,
  ];
  if (rows.some(({ workers }) => workers > machine.cores)) notes.push("Workers beyond the cores take turns on them.");
  if (model) notes.push(modelText(model));
  if (out !== undefined) notes.push(`The results are in ${out}`);
  const columns = columnsOf(result);
  const body = table([columns.map(([title]) => title), ...rows.map((row) => columns.map(([, cell]) => cell(row)))]);
  return `${protocol} on ${graph} under ${policy}, seed ${seed}\n\n${body}\n\n${notes.join("\n")}`;
}
