import {
  actorEndingText,
  assumptionRows,
  brokenText,
  count,
  failureText,
  faultsText,
  plural,
  witnessText,
} from "../report/wording.js";
import type { ReplayResult, TraceKind } from "../study/replay.js";
import { duration, table } from "./output.js";
import { outputRows } from "./run-text.js";

export function replayText(result: ReplayResult<TraceKind>): string {
  if (result.violation) return `The trace is not valid. Line ${result.violation.line}: ${result.violation.message}`;
  if (result.kind === "rules") return rulesText(result);
  return result.kind === "actors" ? actorsText(result) : floorText(result);
}

function endingText({ stopped, cycleLength = 0, finding, steps, broken }: ReplayResult): string {
  if (finding?.failure === "closure" || finding?.failure === "property")
    return failureText(finding.failure, steps, cycleLength, broken);
  if (stopped === "converged") return "converged";
  if (stopped === "violation") return `a violation: ${brokenText(broken)}`;
  return cycleLength ? `in a livelock, a cycle of ${plural(cycleLength, "step")}` : "not converged";
}

function rulesText(result: ReplayResult): string {
  const { protocol, nodes, moves, steps, faults, overlaps, converged, outputs, finding } = result;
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

function actorsText(result: ReplayResult<"actors">): string {
  const { protocol, nodes, steps, events, messages, faults, timeMs, outputs } = result;
  const rows = [
    ["actor", `${protocol} on ${plural(nodes, "node")}`],
    ["ending", actorEndingText(result)],
    ...outputRows(outputs),
    ["steps", count(steps)],
    ["events", count(events)],
    ["messages", count(messages)],
    ["faults", faultsText(faults)],
    ["virtual time", duration(timeMs / 1000)],
  ];
  return `The trace is valid: every step could be taken, and it ends as it says.\n\n${table(rows)}`;
}

function floorText({ algorithm, nodes, requests, grants, worstOvertaking }: ReplayResult<"floor">): string {
  const rows = [
    ["algorithm", `${algorithm} on ${plural(nodes, "node")}`],
    ["requests", count(requests)],
    ["grants", count(grants)],
    ["worst overtaking", count(worstOvertaking)],
  ];
  return `The trace is valid: exclusion held, fences rose, and each grant had its request.\n\n${table(rows)}`;
}
