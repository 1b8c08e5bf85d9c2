import { type Command, Option } from "commander";
import { CoppiceError } from "../../errors.js";
import { type Figure3Row, figure3 } from "../../study/floor/figure3.js";
import { type FloorResult, measureFloor } from "../../study/floor/measure.js";
import { type FloorFaults, type FloorOptions, floorAlgorithms, parseLoad } from "../../study/floor/options.js";
import { assignments, number } from "../arguments.js";
import { interruption } from "../interruption.js";
import { conclude, count, duration, table } from "../output.js";
import { GRAPH_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { plural } from "../run-text.js";

interface Flags extends Omit<FloorOptions, "graph">, FloorFaults {
  readonly graph?: string;
  readonly controller?: string[];
  readonly param?: Record<string, string>;
  readonly window?: number;
  readonly lease?: number;
  readonly report?: string;
  readonly hold?: number;
  readonly figure3?: boolean;
  readonly json?: boolean;
}

const faultHelp: Record<keyof FloorFaults, readonly [argument: string, help: string]> = {
  loss: ["P", "lose each frame with this chance"],
  duplication: ["P", "deliver each frame twice with this chance"],
  reordering: ["P", "hold each frame back with this chance"],
  drift: ["FRACTION", "let clocks run fast or slow by up to this much"],
  pauses: ["N", "pause a node this many times"],
  partitions: ["N", "cut a node off this many times"],
  crashes: ["N", "crash a node this many times, in a simulated live session"],
  churn: ["N", "have a node leave and a new one join this many times, likewise"],
};

export function define(command: Command): void {
  command
    .option("--graph <G>", `a tree: ${GRAPH_HELP.replace(", kary:N,K or ring:N", " or kary:N,K")}`)
    .option("--format <name>", "the graph file's format, if its name and content do not tell")
    .option("--spanning-tree", "use a spanning tree of a connected graph")
    .option("--algorithm <name>", `${floorAlgorithms.join(", ")}, or a module's path (default: acp)`)
    .option("--param <NAME=VALUE>", "set a parameter of your own algorithm; may be repeated", assignments)
    .option("--load <load>", "light, burst, saturated (default), or requests a millisecond from all nodes", parseLoad)
    .option("--grants <N>", "stop after this many grants", number)
    .option("--resources <N>", "how many resources (default: 1)", number)
    .option("--controller <NODE...>", "the nodes that control the resources, in turn (default: the first node)")
    .option("--policy <name>", "acp's queue policy: cursor (default), fifo, least-recently-served, or a module's path")
    .option("--entries <K>", "acp's entries a visit (default: 1)", number)
    .option("--window <MS>", "how long an acp node gathers demand before it asks (default: 0)", number)
    .option("--hold <MS>", "how long each holder keeps the floor (default: 1, and 0 on threads)", number)
    .option("--two-steps", "under saturation, release and ask again in separate steps")
    .option("--delay <MS>", "each link's delay: 1 (default), uniform:MIN,MAX, exponential:MEAN, lognormal:MEDIAN,SIGMA")
    .option("--workers <W>", "run on threads in real time, not in virtual time", number)
    .option("--seed <N>", "fix the graph, the load and every draw", number)
    .option("--trace <FILE>", "write every request, grant and release as NDJSON");
  for (const [name, [argument, help]] of Object.entries(faultHelp)) {
    command.option(`--${name} <${argument}>`, help, number);
  }
  command.option("--lease <MS>", "with crashes or churn, the length of a lease", number);
  const others = command.options.map((option) => option.attributeName()).filter((name) => !/^(json|seed)$/.test(name));
  command
    .addOption(new Option("--figure3", "print the ACP paper's Figure 3 beside what is measured").conflicts(others))
    .option("--report <FILE>", "with --figure3, plot it on an HTML page")
    .addHelpText("after", "\nExamples:\n  coppice floor --graph kary:1000,3 --algorithm acp\n  coppice floor --figure3")
    .action((flags: Flags) => (flags.figure3 ? showFigure(flags) : showMeasurement(flags)));
}

async function showMeasurement(flags: Flags): Promise<void> {
  const { graph, controller: controllers, window: windowMs, hold: holdMs, lease: leaseMs } = flags;
  if (graph === undefined) throw new CoppiceError("USAGE", "floor needs --graph, or --figure3");
  if (flags.report !== undefined) throw new CoppiceError("USAGE", "--report plots --figure3; to plot loads, use sweep");
  const given = Object.entries(flags).filter(([name]) => Object.hasOwn(faultHelp, name));
  const faults = given.length > 0 ? Object.fromEntries(given) : undefined;
  const progress = await showProgress("grants");
  const control = { signal: interruption.signal(), onProgress: progress.update };
  const options = { ...flags, params: flags.param, graph, controllers, windowMs, holdMs, leaseMs, faults, ...control };
  const result = await measureFloor(options).finally(progress.stop);
  conclude(flags.json, result, () => describe(result), result.violation === null);
}

function rounded(value: number): string {
  return value >= 1000 ? count(value) : String(Number(value.toPrecision(4)));
}

function describe(result: FloorResult): string {
  const { algorithm, load, nodes, workers, grants, registeredOvertaking: registered, traffic, violation } = result;
  const named = (values: object): string[] =>
    Object.entries(values).map(([name, value]) => `${name} ${rounded(value)}`);
  const pace = typeof load === "number" ? `${load} requests a millisecond` : `${load} load`;
  const host = workers === null ? "in virtual time" : `on ${plural(workers, "thread")}`;
  const bounded = registered ? `; ${registered.worst} once registered, where the bound is ${registered.bound}` : "";
  const rows = [
    ["messages a grant", rounded(result.messagesPerGrant)],
    ["  at the controller", rounded(result.controllerMessagesPerGrant)],
    ["wait (ms)", named(result.waitMs).join(", ")],
    ["fairness (Jain)", rounded(result.fairness)],
    ["worst overtaking", `${count(result.worstOvertaking)}${bounded}`],
  ];
  if (traffic) {
    const { resends, control, lost, blocked, duplicated, reordered } = traffic;
    rows.push(["link layer", named({ resends, control, lost, blocked, duplicated, reordered }).join(", ")]);
  }
  rows.push([
    "time",
    `${workers === null ? `${rounded(result.timeMs)} ms simulated in ` : ""}${duration(result.seconds)}`,
  ]);
  rows.push(["seed", String(result.seed)]);
  const verdict = violation
    ? `VIOLATION: ${violation}`
    : "Exclusion held, fences rose, and each grant had its request.";
  return `${algorithm} on ${plural(nodes, "node")}, ${pace}, ${host}: ${plural(grants, "grant")}\n\n${table(rows)}\n\n${verdict}`;
}

async function showFigure({ json, report }: Flags): Promise<void> {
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
Under load, Raymond's algorithm with piggybacking ties ACP's sweep.`;
}
