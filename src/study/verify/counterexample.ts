// Plays what a search or a fuzzer found on the reference machine, which has the last word on it.
import { isDeepStrictEqual } from "node:util";
import { CoppiceError, messageOf } from "../../errors.js";
import type { DefinedActor } from "../../model/actor.js";
import type { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import type { ActorStep } from "../../model/actors/steps.js";
import type { BrokenCondition } from "../../model/execution.js";
import { isSlip } from "./actor-check.js";
import type { ExploredStep } from "./interleavings/options.js";

export function unrepeatable({ name }: DefinedActor): CoppiceError {
  const advice = "it must keep nothing outside its state";
  return new CoppiceError("BAD_DEFINITION", `actor "${name}" did not do the same when a run was repeated: ${advice}`);
}

/** The step that does this now. Messages go by what they say; unless `exactly`, another of the same link will do. */
export function stepFor(machine: ActorMachine, intent: ExploredStep, exactly: boolean): ActorStep | undefined {
  const { actor: node, draws } = intent;
  if (intent.kind === "input") return { kind: "input", node, input: intent.input, draws };
  if (intent.kind === "restart") return machine.isUp(node) ? { kind: "restart", node, draws } : undefined;
  const own = machine.ready.filter((pending) => pending.node === node);
  let found: Pending | undefined;
  if ("message" in intent) {
    const mail = own.filter(({ kind, from }) => kind === "message" && from === intent.from);
    found = mail.find(({ payload }) => isDeepStrictEqual(payload, intent.message));
    if (!exactly) found ??= mail.find(({ payload }) => Object(payload).type === Object(intent.message).type);
    if (found && intent.kind !== "message") return { kind: intent.kind, node, from: found.from, number: found.number };
  } else if (intent.kind === "timer")
    found = own.find(({ kind, payload }) => kind === "timer" && payload === intent.timer);
  else found = own.find(({ kind, from }) => kind === intent.kind && (intent.kind !== "reset" || from === intent.peer));
  return found && { ...machine.stepOf(found), draws };
}

/** Takes a step, and says what is wrong after it. A handler that throws is a finding; a slip is thrown on. */
export function brokenAfter(machine: ActorMachine, step: ActorStep, pending?: Pending): BrokenCondition | undefined {
  try {
    machine.apply(step, pending);
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    if (isSlip(error.cause)) throw new CoppiceError("BAD_DEFINITION", error.message, { cause: error.cause });
    return { kind: "error", name: messageOf(error.cause ?? error) };
  }
  return machine.broken();
}

export interface Played {
  /** The starts included. */
  readonly steps: ActorStep[];
  /** Those after the nodes' starts, in words. */
  readonly story: string[];
  readonly broken: BrokenCondition | undefined;
}

/** With `toEnd`, the datagrams for actors that have stopped are dropped afterwards, since a search forgets them. */
export function play(machine: ActorMachine, intents: readonly ExploredStep[], toEnd: boolean): Played {
  const [steps, story]: [ActorStep[], string[]] = [[], []];
  let broken: BrokenCondition | undefined;
  const take = (step: ActorStep | undefined): void => {
    if (!step) throw unrepeatable(machine.actor);
    const [words, begun] = [machine.describe(step), machine.begun];
    broken = brokenAfter(machine, step);
    steps.push(step);
    const { drawn } = machine;
    const whole = drawn.length > 0 && drawn.every(Number.isInteger);
    if (begun || whole || broken?.kind === "error")
      story.push(whole ? `${words}, and draws ${drawn.join(", ")}` : words);
  };
  for (const intent of intents) take(stepFor(machine, intent, true));
  while (toEnd && machine.possible()[0]?.kind === "drop") take(machine.possible()[0]);
  return { steps, story, broken };
}
