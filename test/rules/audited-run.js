import { replay, run } from "coppice";
import * as assert from "uvu/assert";

/** Runs an election with a trace, and replays it. */
export async function auditedRun(options, trace) {
  const result = await run({ protocol: "election", ...options, trace });
  const audit = await replay(trace);
  assert.is(audit.violation, undefined);
  assert.ok(result.converged && audit.converged);
  assert.equal([audit.moves, audit.overlaps, audit.outputs], [result.moves, 0, result.outputs]);
  return result;
}
