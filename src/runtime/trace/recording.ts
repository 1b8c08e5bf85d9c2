import { cellCount, copyCells } from "../../model/cells.js";
import type { Machine } from "../../model/machine.js";
import { shared } from "../../shared-memory.js";
import { Ring, ringMemory, WordQueue } from "../router/ring.js";
import type { Observer } from "../rules/observers.js";

/** The way from the shards to the thread that writes the trace. */
export interface Recording {
  /** The one counter that every `start` and `end` is drawn from. */
  readonly tickets: BigInt64Array;
  /** One for each shard. */
  readonly rings: readonly Int32Array[];
  /** How many shards have recorded their last move. */
  readonly finished: Int32Array;
}

// A record's words. Tickets and steps take two each, and the node's cells follow, and then its choices.
export const START = 0;
export const END = 2;
export const STEP = 4;
export const SLOT = 6;
export const RULE = 7;
export const LENGTH = 8;
export const CELLS = 9;
export const FIELDS = 10;

const WIDE = 2 ** 30;

export function readWide(words: Int32Array, at: number): number {
  return words[at] * WIDE + words[at + 1];
}

function writeWide(words: Int32Array, at: number, value: number): void {
  words[at] = Math.floor(value / WIDE);
  words[at + 1] = value % WIDE;
}

export function planRecording(shards: number, tickets: BigInt64Array): Recording {
  const capacity = shards <= 16 ? 1 << 16 : 1 << 12;
  return {
    tickets,
    rings: Array.from({ length: shards }, () => ringMemory(capacity)),
    finished: shared(Int32Array, 1),
  };
}

/** Sleeps briefly, for either end of a ring that must wait for the other. */
export function nap({ finished }: Recording): void {
  Atomics.wait(finished, 0, Atomics.load(finished, 0), 0.1);
}

/** Records one shard's moves. Only real moves draw tickets, so the tickets have no gaps and can be merged exactly. */
export class Recorder implements Observer {
  /** In lockstep, the current step; otherwise 0. */
  step = 0;
  private readonly ring: Ring;
  private readonly queue = new WordQueue();

  constructor(
    private readonly recording: Recording,
    shard: number,
    private readonly machine: Machine,
  ) {
    this.ring = new Ring(recording.rings[shard]);
  }

  before(slot: number): void {
    const start = this.ticket();
    // The move that counts is the one read after its ticket.
    this.machine.evaluate(slot);
    this.note(slot, start, this.machine.choices.made);
  }

  after(_slot: number, rule: number): boolean {
    const { queue, ring } = this;
    writeWide(queue.words, queue.start + END, this.ticket());
    queue.words[queue.start + RULE] = rule;
    // Waiting for the writer is what bounds a trace's memory. A hub's record may be longer than the ring.
    while (queue.length > 0) {
      const room = ring.room();
      if (room > 0) ring.write(queue, Math.min(room, queue.length));
      else nap(this.recording);
    }
    return false;
  }

  /** Records the machine's pending move, for a host that makes its moves one after another. */
  made(slot: number, rule: number, choices: readonly number[]): void {
    this.note(slot, this.ticket(), choices);
    this.after(slot, rule);
  }

  private note(slot: number, start: number, choices: readonly number[]): void {
    const { pending, setup } = this.machine;
    const cells = cellCount(setup, slot);
    const length = FIELDS + cells + choices.length;
    const at = this.queue.claim(length);
    const { words } = this.queue;
    writeWide(words, at + START, start);
    writeWide(words, at + STEP, this.step);
    words[at + SLOT] = slot;
    words[at + LENGTH] = length;
    words[at + CELLS] = cells;
    copyCells(pending, 0, words, at + FIELDS, cells);
    if (choices.length > 0) words.set(choices, at + FIELDS + cells);
  }

  finish(): void {
    Atomics.add(this.recording.finished, 0, 1);
    Atomics.notify(this.recording.finished, 0);
  }

  private ticket(): number {
    return Number(Atomics.add(this.recording.tickets, 0, 1n));
  }
}
