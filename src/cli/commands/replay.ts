import type { Command } from "commander";
import { assumptionRows, failureText, witnessText } from "../../report/wording.js";
import { type ReplayResult, replay } from "../../runtime/trace/replay.js";
import { interruption } from "../interruption.js";
import { conclude, count, table } from "../output.js";
import { showProgress } from "../progress.js";
import { outputRows, plural } from "../run-text.js";

interface Flags {
  readonly protocol?: string;
  readonly report?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<trace>", "a file written by --trace")
    .option("--protocol <module>", "the protocol's module, if it is not built in")
    .option("--report <file>", "write an HTML page that plays the trace")
    .addHelpText(
      "after",
      "\nExample:\n  coppice run election --graph random:1000 --workers 2 --trace run.ndjson\n  coppice replay run.ndjson",
    )
    .action(act);
}

async function act(trace: string, { protocol, report, json }: Flags): Promise<void> {
  const progress = await showProgress("moves");
  const options = { protocol, signal: interruption.signal(), onProgress: progress.update };
  const replaying =
    report === undefined
      ? replay(trace, options)
      : (await import("../../report/run/write.js")).writeRunReport(trace, report, options);
  const result = await replaying.finally(progress.stop);
  const { outputs, ...rest } = result;
  conclude(json, { ...outputs, ...rest }, () => replayText(result), result.valid);
}

function endingText({ stopped, cycleLength = 0, finding, steps }: ReplayResult): string {
  const cycle = plural(cycleLength, "step");
  if (finding?.failure === "closure" || finding?.failure === "property")
    return failureText(finding.failure, steps, cycle);
  if (stopped === "converged") return "converged";
  if (stopped === "violation") return "a violation: the state is legitimate, but lacks the protocol's property";
  return cycleLength ? `in a livelock, a cycle of ${cycle}` : "not converged";
}

function replayText(result: ReplayResult): string {
  const { violation, protocol, nodes, moves, steps, faults, overlaps, converged, outputs, finding } = result;
  if (violation) return `The trace is not valid. Line ${violation.line}: ${violation.message}`;
  const exclusion =
    overlaps === 0
      ? "no adjacent moves overlapped"
      : `${plural(overlaps, "move")} overlapped a neighbour's, as the run allowed`;
  const rows = [
    ["protocol", `${protocol} on ${plural(nodes, "node")}`],
    ["ending", endingText(result)],
    ...outputRows(outputs),
    ["moves", count(moves)],
  ];
  if (steps !== moves) rows.push(["steps", count(steps)]);
  if (faults > 0) rows.push(["faults", count(faults)]);
  rows.push([finding ? "daemon" : "policy", result.policy], ...assumptionRows(result));
  if (finding && !finding.failure) rows.push([`from ${finding.tool}`, witnessText(finding, converged)]);
  return `The trace is valid: every move was its rule's, and ${exclusion}.\n\n${table(rows)}`;
}
