import type { Draft } from "../../draft.js";
import type { ReferenceMachine } from "../../model/reference.js";
import { moveFor, type RuleStep } from "../../model/rule-execution.js";
import { verdictOf } from "../rules/verdict.js";
import type { RunInfo } from "./format.js";
import { TraceWriter } from "./writer.js";

/** Takes the steps on a machine that is in their start, and writes them as a trace. */
export function writeRuleTrace(
  draft: Draft,
  machine: ReferenceMachine,
  steps: readonly RuleStep[],
  info: RunInfo,
): void {
  const writer = new TraceWriter(draft, machine.protocol, machine, info);
  const isLockstep = steps.some(({ kind }) => kind === "together");
  let ticket = 0;
  for (const [nth, step] of steps.entries()) {
    const moves = (step.kind === "move" ? [step] : step.moves).map((move) => {
      const made = moveFor(machine, move);
      const order = { start: ticket++, end: ticket++, step: isLockstep ? nth + 1 : undefined };
      writer.move({
        slot: made.slot,
        rule: made.rule,
        values: made.fields,
        at: 0,
        worker: 0,
        ...order,
        draws: move.draws,
        choices: made.choices,
      });
      return made;
    });
    machine.take(moves);
  }
  writer.finish({ converged: verdictOf(machine).converged });
}
