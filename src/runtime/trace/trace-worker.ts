// Runs on a thread of its own: merges the shards' moves into ticket order, and writes them.

import type { Draft } from "../../draft.js";
import { cellList } from "../../model/cells.js";
import { loadProtocol } from "../definitions.js";
import { Ring, WordQueue } from "../router/ring.js";
import type { Pinned } from "../rules/options.js";
import type { ShardedSystem } from "../rules/sharded-system.js";
import type { EditLine, RunInfo, TraceFooter } from "./format.js";
import { CELLS, END, FIELDS, LENGTH, nap, type Recording, RULE, readWide, SLOT, START, STEP } from "./recording.js";
import { type MoveRecord, TraceWriter } from "./writer.js";

/** Few enough that the listeners' thread is never held for long. */
const BATCH_MOVES = 2048;
const BATCH_MS = 20;

function hasRecord({ length, words, start }: WordQueue): boolean {
  return length >= FIELDS && length >= words[start + LENGTH];
}

class Merge {
  private readonly rings: Ring[];
  private readonly queues: WordQueue[];
  /** The `end` tickets of moves already passed on, where they lie ahead of `next`. */
  private readonly ends = new Set<number>();
  private next: number;
  private shard = 0;
  private readonly record: MoveRecord = {
    slot: 0,
    rule: 0,
    values: [],
    at: 0,
    worker: 0,
    start: 0,
    end: 0,
    step: undefined,
    choices: undefined,
  };

  constructor(private readonly recording: Recording) {
    this.rings = recording.rings.map((memory) => new Ring(memory));
    this.queues = recording.rings.map(() => new WordQueue());
    this.next = Number(Atomics.load(recording.tickets, 0));
  }

  get exhausted(): boolean {
    const { finished, tickets, rings } = this.recording;
    return Atomics.load(finished, 0) === rings.length && Number(Atomics.load(tickets, 0)) === this.next;
  }

  /** The move with the next ticket, if it has arrived. */
  take(): MoveRecord | undefined {
    for (let tried = 0; tried < this.queues.length; tried++) {
      const queue = this.queues[this.shard];
      const waiting = hasRecord(queue) || (this.rings[this.shard].read(queue) > 0 && hasRecord(queue));
      if (waiting && readWide(queue.words, queue.start + START) === this.next) return this.shift(queue);
      this.shard = (this.shard + 1) % this.queues.length;
    }
    nap(this.recording);
    return undefined;
  }

  private shift(queue: WordQueue): MoveRecord {
    const { record, ends } = this;
    const { words, start: at } = queue;
    const choices = at + FIELDS + words[at + CELLS];
    queue.start += words[at + LENGTH];
    record.choices = choices < queue.start ? cellList(words, choices, queue.start - choices) : undefined;
    record.slot = words[at + SLOT];
    record.rule = words[at + RULE];
    record.values = words;
    record.at = at + FIELDS;
    record.worker = this.shard;
    record.start = this.next++;
    record.end = readWide(words, at + END);
    record.step = readWide(words, at + STEP) || undefined;
    if (record.end === this.next) this.next++;
    else ends.add(record.end);
    while (ends.size > 0 && ends.delete(this.next)) this.next++;
    return record;
  }
}

// A thread serves one run at a time, from `open` to `finish`.
let writer: TraceWriter | undefined;
let merge: Merge;

export async function open(
  draft: Draft | undefined,
  protocol: Pinned,
  sharded: ShardedSystem,
  info: RunInfo,
): Promise<void> {
  writer = new TraceWriter(draft, await loadProtocol(protocol), sharded, info);
}

/** Call before the segment's shards start. */
export function follow(recording: Recording): void {
  merge = new Merge(recording);
}

/** Writes the segment's moves to its end. If the caller wants their lines too, it returns early with each batch. */
export function pump(wantLines: boolean): { readonly lines: string[]; readonly done: boolean } {
  const lines: string[] = [];
  const deadline = performance.now() + BATCH_MS;
  while (lines.length < BATCH_MOVES) {
    const move = merge.take();
    if (move) {
      const line = writer?.move(move);
      if (wantLines && line) lines.push(line);
    } else if (merge.exhausted) return { lines, done: true };
    else if (lines.length > 0 && performance.now() > deadline) break;
  }
  return { lines, done: false };
}

export function corruption(slots: Int32Array, state: Int32Array): void {
  writer?.corruption(slots, state);
}

export function edit(kind: EditLine["fault"], sharded: ShardedSystem, hit: Int32Array): void {
  writer?.edit(kind, sharded, hit);
}

export function continuation(): void {
  writer?.continuation();
}

export function finish(ending: Omit<TraceFooter, "moves">): void {
  writer?.finish(ending);
  writer = undefined;
}
