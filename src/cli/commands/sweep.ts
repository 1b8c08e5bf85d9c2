import type { Command } from "commander";
import { sweep } from "../../report/index.js";
import type { SweepOptions } from "../../study/sweep/options.js";
import { assignments, number } from "../arguments.js";
import { interruption } from "../interruption.js";
import { names, numbers, valueLists } from "../lists.js";
import { conclude, printable } from "../output.js";
import { GRAPH_HELP, PROTOCOL_HELP } from "../problem-options.js";
import { showProgress } from "../progress.js";
import { sweepText } from "../sweep-text.js";

interface Flags extends Omit<SweepOptions, "protocol" | "graphs" | "nats"> {
  readonly graph: string[];
  readonly policy?: string[];
  readonly param?: Record<string, string[]>;
  readonly constant?: Record<string, string>;
  readonly init?: string[];
  readonly algorithm?: string[];
  readonly load?: string[];
  readonly hold?: number;
  readonly nats?: string | true;
  readonly wait?: number;
  readonly report: boolean;
  readonly json?: boolean;
}

const EXAMPLES = `
Examples:
  coppice sweep election --graph random path --sizes 50,100,200 --policy fifo random maximal --trials 100 --out results
  coppice sweep floor --graph kary:100,3 --algorithm acp raymond central --load light 0.1 saturated --out floors`;

export function define(command: Command): void {
  command
    .argument("<protocol>", `${PROTOCOL_HELP}; or floor, for floor control`)
    .requiredOption("--graph <graphs...>", `each ${GRAPH_HELP}`)
    .requiredOption("--out <folder>", "where the results go; the same command resumes an unfinished sweep there")
    .option("--sizes <N...>", "the sizes for generators such as random or kary:N,3", numbers)
    .option("--policy <policies...>", "names or modules' paths; for floor control, acp's queue policies", names)
    .option("--trials <N>", "for each policy on each graph (default: 30)", number)
    .option("--extend", "add trials to a sweep that was begun with fewer")
    .option("--seed <N>", "fix every trial's seed", number)
    .option("--metric <column>", "what to rank by (default: moves, or messagesPerGrant)")
    .option("--format <name>", "the graph files' format, if their names and content do not tell")
    .option("--spanning-tree", "use a spanning tree of each connected graph")
    .option("--no-report", "leave out report.html")
    .optionsGroup("Rule protocols:")
    .option("--param <NAME=VALUES>", "try each of these values, as in C=100,200; may be repeated", valueLists)
    .option("--init <starts...>", "random, zero or CSV files (default: random)", names)
    .option("--constant <NAME=ATTRIBUTE>", "read a constant from an attribute of another name", assignments)
    .option("--max-moves <N>", "each trial's budget (default: 1,000,000 + 1000 n²)", number)
    .option("--rounds", "count rounds under ordered policies too")
    .option("--allow-adjacent", "let neighbours move together")
    .optionsGroup("Floor control:")
    .option(
      "--algorithm <names...>",
      "acp, raymond, raymond-piggybacked, central (default: acp raymond central)",
      names,
    )
    .option("--load <loads...>", "light, burst, saturated (default), or requests a millisecond", names)
    .option("--grants <N>", "in each trial", number)
    .option("--resources <N>", "how many resources (default: 1)", number)
    .option("--entries <K>", "acp's entries a visit (default: 1)", number)
    .option("--hold <MS>", "how long each holder keeps the floor (default: 1)", number)
    .option("--delay <MS>", "each link's delay, as for coppice floor")
    .optionsGroup("Where trials run:")
    .option("--workers <N>", "the number of threads (default: one for each core)", number)
    .option("--nats [URL]", "send them to the coppice worker processes on this server (default: NATS_URL)")
    .option("--wait <SECONDS>", "how long to do without any such worker (default: 30)", number)
    .addHelpText("after", EXAMPLES)
    .action(act);
}

async function act(protocol: string, flags: Flags): Promise<void> {
  const { graph, policy, param, constant, init, algorithm, load, hold, nats, wait, json, ...rest } = flags;
  const progress = await showProgress("trials");
  const result = await sweep({
    ...rest,
    protocol,
    graphs: graph,
    policies: policy,
    params: param,
    constants: constant,
    inits: init,
    algorithms: algorithm,
    loads: load,
    holdMs: hold,
    nats: nats === true ? {} : nats,
    waitSeconds: wait,
    signal: interruption.signal(),
    onProgress: progress.update,
    onNotice: (message) => console.error(`coppice: ${printable(message)}`),
  }).finally(progress.stop);
  conclude(json, result, () => sweepText(result), result.succeeded === result.trials);
}
