import { assumptionRows, brokenText, count, faultsText, plural, tallyText } from "../report/wording.js";
import type { Recovery, RunResult } from "../runtime/rules/options.js";
import { recoveryFigures } from "../runtime/rules/recoveries.js";
import type { Activity } from "../runtime/rules/summary.js";
import { duration, table } from "./output.js";

const SHOWN_FAULTS = 8;
const SHOWN_CHARACTERS = 400;

export function outputRows(outputs: Activity["outputs"]): string[][] {
  return Object.entries(outputs).map(([name, value]) => {
    const text = String(value ?? "none");
    const cut = `… (${plural(text.length, "character")} in all; --json gives them)`;
    return [name, text.length > SHOWN_CHARACTERS + cut.length ? text.slice(0, SHOWN_CHARACTERS) + cut : text];
  });
}

function verdictText({ stopped, cycleLength = 0, broken }: Activity | Recovery): string {
  return {
    converged: "converged",
    paused: "was interrupted by the next fault",
    "max-moves": "did not converge within the move limit",
    livelock: `did not converge: it is in a livelock, a cycle of ${plural(cycleLength, "step")}`,
    violation: `ended in a violation: ${brokenText(broken)}`,
    stuck: "did not converge: no node is enabled, and the state is not legitimate",
  }[stopped];
}

function recoveryRows(recovery: Recovery): string[][] {
  const { fault, nodesHit, moves, seconds, nodesMoved, radius, changed } = recovery;
  const outputs = Object.entries(changed).map(([name, differs]) => `; ${name} ${differs ? "changed" : "unchanged"}`);
  const effort = `after ${plural(moves, "move")} in ${duration(seconds)}`;
  // A failure's verdict ends with its reason, which nothing should follow.
  const ending = recovery.converged ? `${verdictText(recovery)} ${effort}` : `${effort}, ${verdictText(recovery)}`;
  return [
    ["fault", `${fault}, ${plural(nodesHit, "node")}: ${ending}`],
    ["", `${plural(nodesMoved, "node")} moved, up to ${plural(radius, "edge")} away${outputs.join("")}`],
  ];
}

function aftermathRows({ recoveries, skippedFaults, continued, metrics, nodes }: RunResult): string[][] {
  const rows = recoveries.length <= SHOWN_FAULTS ? recoveries.flatMap(recoveryRows) : manyFaultsRows(recoveries);
  if (skippedFaults) rows.push(["passed over", `${plural(skippedFaults, "fault")} that the system could not take`]);
  if (continued) {
    const movers = `${count(continued.nodesMoved)} of ${plural(nodes, "node")} moved`;
    rows.push(["continued", `${plural(continued.steps, "step")} past legitimacy, in which ${movers}`]);
  }
  const values = Object.entries(metrics ?? {}).map((pair) => pair.join("="));
  if (metrics) rows.push(["metrics", values.join(" ")]);
  return rows;
}

function manyFaultsRows(recoveries: readonly Recovery[]): string[][] {
  const kinds: Record<string, number> = {};
  for (const { fault } of recoveries) kinds[fault] = (kinds[fault] ?? 0) + 1;
  const { moves, radius, converged } = recoveryFigures(recoveries);
  return [
    ["faults", faultsText(kinds)],
    [
      "",
      `${plural(moves, "move")} followed, up to ${plural(radius, "edge")} away; it converged after ${Math.round(100 * converged)}% of the faults`,
    ],
  ];
}

function networkRows({ timeMs, messages, resends }: NonNullable<Activity["network"]>): string[][] {
  const link = resends === 0 ? "" : `, and ${plural(resends, "resend")} of those that were lost`;
  return [
    ["virtual time", duration(timeMs / 1000)],
    ["messages", count(messages) + link],
  ];
}

export function runText(result: RunResult): string {
  const { protocol, nodes, policy, seed, steps, rounds, seconds, workers, cutEdges } = result;
  const rows = [...outputRows(result.outputs), ["moves", `${count(result.moves)} (${tallyText(result.rules)})`]];
  if (steps !== undefined && steps !== result.moves) rows.push(["steps", count(steps)]);
  if (rounds !== undefined) rows.push(["rounds", count(rounds)]);
  if (result.network) rows.push(...networkRows(result.network));
  rows.push(...aftermathRows(result));
  rows.push([
    "time",
    `${duration(seconds.run)} to run, after ${duration(seconds.load)} to load and ${duration(seconds.prepare)} to prepare`,
  ]);
  rows.push(["policy", policy], ...assumptionRows(result), ["seed", String(seed)]);
  rows.push([
    "workers",
    workers.length === 1
      ? `1${result.serial ? `, since ${result.serial}` : ""}`
      : `${workers.length}, with ${plural(cutEdges, "cut edge")}`,
  ]);
  const head = `${protocol} on ${plural(nodes, "node")} ${verdictText(result)}\n\n${table(rows)}`;
  if (workers.length === 1) return head;
  const workerRows = workers.map(({ nodes, moves, permitWaits, seconds: { busy, idle, blocked } }, worker) => [
    ...[worker, nodes, moves, permitWaits].map(count),
    ...[busy, idle, blocked].map(duration),
  ]);
  return `${head}\n\n${table([["worker", "nodes", "moves", "permit waits", "busy", "idle", "blocked"], ...workerRows])}`;
}
