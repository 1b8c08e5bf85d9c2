import { type Command, Option } from "commander";
import { usage } from "../../errors.js";
import { count, plural } from "../../report/wording.js";
import { type Figure3Row, figure3 } from "../../study/floor/figure3.js";
import { type FloorResult, measureFloor } from "../../study/floor/measure.js";
import { floorAlgorithms, parseLoad } from "../../study/floor/options.js";
import { figure } from "../estimates.js";
import { addFlags, readFlags } from "../flags.js";
import { FLOOR_FAULT_FLAGS, FLOOR_FLAGS } from "../floor-flags.js";
import { interruption } from "../interruption.js";
import { conclude, duration, table } from "../output.js";
import { showProgress } from "../progress.js";

interface Output {
  readonly report?: string;
  readonly figure3?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addFlags(addFlags(command, FLOOR_FLAGS), FLOOR_FAULT_FLAGS, "Faults:");
  const others = command.options.map((option) => option.attributeName()).filter((name) => !/^(json|seed)$/.test(name));
  command
    .addOption(new Option("--figure3", "print the ACP paper's Figure 3 beside what is measured").conflicts(others))
    .option("--report <FILE>", "with --figure3, plot it on an HTML page")
    .addHelpText("after", "\nExamples:\n  coppice floor --graph kary:1000,3 --algorithm acp\n  coppice floor --figure3")
    .action((output: Output) => (output.figure3 ? showFigure(output) : showMeasurement(output, command)));
}

async function showMeasurement({ report, json }: Output, command: Command): Promise<void> {
  const { graph, load = "saturated", ...options } = readFlags(command, FLOOR_FLAGS);
  if (graph === undefined) usage("floor needs --graph, or --figure3");
  if (report !== undefined) usage("--report plots --figure3; to plot loads, use sweep");
  const faults = readFlags(command, FLOOR_FAULT_FLAGS);
  const progress = await showProgress("grants");
  const result = await measureFloor({
    ...options,
    graph,
    load: parseLoad(String(load)),
    faults: Object.keys(faults).length > 0 ? faults : undefined,
    signal: interruption.signal(),
    onProgress: progress.update,
  }).finally(progress.stop);
  conclude(json, result, () => describe(result), result.violation === null);
}

function describe(result: FloorResult): string {
  const { algorithm, load, nodes, workers, grants, registeredOvertaking: registered, traffic, violation } = result;
  const named = (values: object): string[] => Object.entries(values).map(([name, value]) => `${name} ${figure(value)}`);
  const pace = typeof load === "number" ? `${load} requests a millisecond` : `${load} load`;
  const host = workers === null ? "in virtual time" : `on ${plural(workers, "thread")}`;
  const bounded = registered ? `; ${registered.worst} once registered, where the bound is ${registered.bound}` : "";
  const rows = [
    ["messages a grant", figure(result.messagesPerGrant)],
    ["  at the controller", figure(result.controllerMessagesPerGrant)],
    ["wait (ms)", named(result.waitMs).join(", ")],
    ["fairness (Jain)", figure(result.fairness)],
    ["worst overtaking", `${count(result.worstOvertaking)}${bounded}`],
  ];
  if (traffic) {
    const { resends, control, lost, blocked, duplicated, reordered } = traffic;
    rows.push(["link layer", named({ resends, control, lost, blocked, duplicated, reordered }).join(", ")]);
  }
  rows.push([
    "time",
    `${workers === null ? `${figure(result.timeMs)} ms simulated in ` : ""}${duration(result.seconds)}`,
  ]);
  rows.push(["seed", String(result.seed)]);
  const verdict = violation
    ? `VIOLATION: ${violation}`
    : "Exclusion held, fences rose, and each grant had its request.";
  return `${algorithm} on ${plural(nodes, "node")}, ${pace}, ${host}: ${plural(grants, "grant")}\n\n${table(rows)}\n\n${verdict}`;
}

async function showFigure({ json, report }: Output): Promise<void> {
  const rows = await figure3();
  if (report !== undefined) await (await import("../../report/sweep/write.js")).writeFigureReport(rows, report);
  const holds = rows.every(({ measured }) => Object.values(measured).every(({ violation }) => violation === null));
  conclude(json, { rows }, () => describeFigure(rows), holds);
}

function describeFigure(rows: readonly Figure3Row[]): string {
  const lines = rows.map(({ nodes, unicast, multicast, aggregated, measured }) => [
    ...[nodes, unicast, multicast, aggregated].map(String),
    ...floorAlgorithms.map((name) => `${measured[name].messages} (${measured[name].controllerMessages})`),
  ]);
  return `One round in which each of N nodes asks once, in K = N/10 groups of G = 10.
Left: the paper's formulas. Right: measured link messages (and those at the controller).

${table([["N", "3(N-1)", "N+1", "G+K", ...floorAlgorithms], ...lines])}

The formulas cover one reply and one update; the measurements cover a grant to every node.
G+K counts one group and the controller: all the groups together still send N+1.
Under load, Raymond's algorithm with piggybacking ties ACP.`;
}
