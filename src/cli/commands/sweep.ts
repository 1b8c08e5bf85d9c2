import type { Command } from "commander";
import { sweep } from "../../report/index.js";
import type { SweepOptions } from "../../study/sweep/options.js";
import { FAULT_FLAGS, FAULT_HEADING, TIME_FLAGS, WIRE_FLAGS } from "../actor-flags.js";
import { number } from "../arguments.js";
import { addFlags, type Flag, type Flags, readFlags } from "../flags.js";
import { FLOOR_FLAGS } from "../floor-flags.js";
import { interruption } from "../interruption.js";
import { delays, names, numbers, valueLists } from "../lists.js";
import { conclude, notify } from "../output.js";
import { GRAPH_HELP, PROBLEM_FLAGS, PROTOCOL_HELP, WORKERS_FLAG } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { COURSE_FLAGS, RULE_FLAGS } from "../rule-flags.js";
import { sweepText } from "../sweep-text.js";

/** A flag of one run, made to take several values. */
function axis([usage, help]: Flag, parse: Flag[2] = numbers): Flag {
  return [usage.replace(">", "...>"), help, parse];
}

const GROUPS = {
  "Options:": {
    sizes: ["--sizes <N...>", "the sizes for generators such as random or kary:N,3", numbers],
    policies: ["--policy <policies...>", "names or modules' paths; for floor control, acp's queue policies", names],
    trials: ["--trials <N>", "for each policy on each graph (default: 30)", number],
    extend: ["--extend", "add trials to a sweep that was begun with fewer"],
    metric: ["--metric <column>", "what to rank by (default: moves, messages or messagesPerGrant)"],
    better: ["--better <end>", "which end of the metric ranks first: lower (default) or higher"],
    ...PROBLEM_FLAGS,
    params: ["--param <NAME=VALUES>", "try each of these values, as in C=100,200; may be repeated", valueLists],
    seed: ["--seed <N>", "fix every trial's seed", number],
  },
  "Rule protocols:": {
    inits: ["--init <starts...>", "random, zero, CSV files or modules (default: random)", names],
    maxMoves: ["--max-moves <N>", "each trial's budget (default: 1,000,000 + 1000 n²)", number],
    rounds: ["--rounds", "count rounds under ordered policies too"],
    allowAdjacent: RULE_FLAGS.allowAdjacent,
    ...COURSE_FLAGS,
    corruptFraction: axis(COURSE_FLAGS.corruptFraction),
    byzantine: axis(COURSE_FLAGS.byzantine),
  },
  "Message actors (each value of a list is tried):": {
    ...TIME_FLAGS,
    delay: axis(WIRE_FLAGS.delay, delays),
    loss: axis(WIRE_FLAGS.loss),
    duplication: axis(WIRE_FLAGS.duplication),
    reordering: axis(WIRE_FLAGS.reordering),
  },
  [FAULT_HEADING]: {
    churn: axis(FAULT_FLAGS.churn),
    turnover: axis(FAULT_FLAGS.turnover),
    edgeChurn: axis(FAULT_FLAGS.edgeChurn),
    partitions: axis(FAULT_FLAGS.partitions),
    downtime: axis(FAULT_FLAGS.downtime, delays),
    calmAfter: FAULT_FLAGS.calmAfter,
    faults: [FAULT_FLAGS.faults[0], `${FAULT_FLAGS.faults[1]}; every trial has them all`],
  },
  "Floor control (which also takes one --delay):": {
    algorithms: ["--algorithm <names...>", "built-ins or modules' paths (default: acp raymond central)", names],
    loads: axis(FLOOR_FLAGS.load, names),
    grants: FLOOR_FLAGS.grants,
    resources: FLOOR_FLAGS.resources,
    entries: FLOOR_FLAGS.entries,
    holdMs: FLOOR_FLAGS.holdMs,
  },
  "Where trials run:": {
    workers: WORKERS_FLAG,
    nats: ["--nats [URL]", "send them to the coppice worker processes on this server (default: NATS_URL)"],
    waitSeconds: ["--wait <SECONDS>", "how long to do without any such worker (default: 30)", number],
  },
} satisfies Record<string, Partial<Flags<SweepOptions>>>;

const EXAMPLES = `
Examples:
  coppice sweep election --graph random path --sizes 50,100,200 --policy fifo random maximal --trials 100 --out results
  coppice sweep gossip.ts --graph regular:1000,8 --loss 0,0.1,0.3 --until 30000 --metric informed --better higher --out gossip
  coppice sweep floor --graph kary:100,3 --algorithm acp raymond central --load light 0.1 saturated --out floors`;

export function define(command: Command): void {
  command
    .argument("<protocol>", `${PROTOCOL_HELP}; or floor, for floor control`)
    .requiredOption("--graph <graphs...>", `each ${GRAPH_HELP}`)
    .requiredOption("--out <folder>", "where the results go; the same command resumes an unfinished sweep there")
    .option("--no-report", "leave out report.html");
  for (const [heading, flags] of Object.entries(GROUPS)) addFlags(command, flags, heading);
  command.addHelpText("after", EXAMPLES).action((protocol: string) => act(protocol, command));
}

async function act(protocol: string, command: Command): Promise<void> {
  const { graph, out, report, json, nats } = command.opts();
  const progress = await showProgress("trials");
  const result = await sweep({
    ...readFlags<SweepOptions>(command, Object.assign({}, ...Object.values(GROUPS))),
    protocol,
    graphs: graph,
    out,
    report,
    nats: nats === true ? {} : nats,
    signal: interruption.signal(),
    onProgress: progress.update,
    onNotice: notify,
  }).finally(progress.stop);
  conclude(json, result, () => sweepText(result), result.succeeded === result.trials);
}
