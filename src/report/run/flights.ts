import type { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import type { ActorStep } from "../../model/actors/steps.js";
import type { Flight } from "../browser/timeline.js";
import { inWords, shortened } from "./values.js";

const MAX_FLIGHTS = 30_000;
const LABELLED_FLIGHTS = 3000;
const LABEL_CHARACTERS = 60;
/** The end of a message that is still in flight. */
export const NEVER = Number.MAX_SAFE_INTEGER;

type Entry = [...Flight];

/** Follows messages from their sending to their end. Past its limit, it keeps an even sample of them. */
export class Flights {
  /** It keeps one message in this many. */
  stride = 1;
  kept: Entry[] = [];
  /** By sender and number. A duplicate shares them. */
  private readonly flying = new Map<string, { readonly message: Pending; readonly copies: Entry[] }>();
  private seen = 0;

  constructor(private readonly machine: ActorMachine) {}

  /** Call it after the machine has taken the step, which is the `nth`. */
  note(step: ActorStep, pending: Pending | undefined, nth: number): void {
    if (step.kind === "duplicate") this.send(pending as Pending, nth);
    else if (pending?.kind === "message") this.end(pending, nth, step.kind === "drop" ? 1 : 0);
    const sent = this.machine.handlings.flatMap((handling) => handling.sent);
    for (const message of sent) this.send(message, nth);
    if (this.machine.actor.links === "datagram") return;
    // A reliable link loses mail to a restart, with no step of its own.
    const isCalm = step.kind === "deliver" || step.kind === "timer" || step.kind === "start";
    for (const message of isCalm ? sent : Array.from(this.flying.values(), ({ message }) => message)) {
      if (!this.machine.pendingOf({ ...message, kind: "deliver" })) this.end(message, nth, 1);
    }
  }

  private send(message: Pending, nth: number): void {
    if (this.seen++ % this.stride !== 0) return;
    const { from, node, number, payload } = message;
    const flight: Entry = [from, node, nth, NEVER, 0];
    if (this.seen <= LABELLED_FLIGHTS) flight.push(shortened(inWords(payload), LABEL_CHARACTERS));
    const key = `${from} ${number}`;
    this.flying.set(key, { message, copies: [...(this.flying.get(key)?.copies ?? []), flight] });
    if (this.kept.push(flight) < MAX_FLIGHTS) return;
    this.kept = this.kept.filter((_, at) => at % 2 === 0);
    this.stride *= 2;
  }

  private end({ from, number }: Pending, nth: number, isLost: 0 | 1): void {
    const key = `${from} ${number}`;
    const copies = this.flying.get(key)?.copies;
    copies?.shift()?.splice(3, 2, nth, isLost);
    if (copies?.length === 0) this.flying.delete(key);
  }
}
