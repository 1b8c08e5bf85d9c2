import type { ActorStep } from "../../../model/actors/steps.js";
import { Decoder, Encoder } from "../../actors/threads/codec.js";
import { EVENT } from "../../actors/threads/records.js";
import { RecordQueue } from "../../router/ring.js";

const STEP = 8;
/** An entry's place in the run: its time, and then when it was due, its sender and its number. */
const KEY = 4;

// What stands for the due time of all that is not an event, and so comes first at its time.
export const STARTS = -3;
export const FATES_OF_STARTS = -2;
export const FAULTS = -1;

/** What the caller wants to hear of, in the order of the run. */
export interface Listeners {
  onEvent?(event: unknown, id: number, timeMs: number): void;
  onStep?(step: ActorStep): void;
}

export interface JournalPage {
  readonly keys: Float64Array;
  readonly words: Int32Array;
}

/**
 * Notes a shard's steps and emitted events, each with a key that sorts it into the order of the whole run.
 * They are encoded at once, so an event stays as it was though it is part of a state.
 */
export class Journal {
  readonly wantsEvents: boolean;
  readonly wantsSteps: boolean;
  private readonly records = new RecordQueue();
  private readonly encoder = new Encoder(this.records);
  private keys: number[] = [];
  private readonly key = new Float64Array(KEY);
  /** Where the keys of the latest step begin. */
  private latest = 0;

  constructor(wantsEvents: boolean, wantsSteps: boolean) {
    this.wantsEvents = wantsEvents;
    this.wantsSteps = wantsSteps;
  }

  get length(): number {
    return this.keys.length / KEY;
  }

  place(time: number, due: number, from: number, number: number): void {
    const { key } = this;
    this.latest = this.keys.length;
    key[0] = time;
    key[1] = due;
    key[2] = from;
    key[3] = number;
  }

  /** An event that an earlier step made possible comes after that step, even if its own key is lower. */
  advance(time: number, due: number, from: number, number: number): void {
    const { key } = this;
    this.latest = this.keys.length;
    if ((time - key[0] || due - key[1] || from - key[2] || number - key[3]) > 0) this.place(time, due, from, number);
  }

  event(event: unknown, id: number): void {
    if (this.wantsEvents) this.note(EVENT, id, event);
  }

  step(step: ActorStep): void {
    this.note(STEP, 0, step);
  }

  /** Forgets the latest step, which has failed, and returns its key. Nothing may be noted after it. */
  abandonStep(): Float64Array {
    this.keys.length = this.latest;
    return this.key;
  }

  takePage(): JournalPage {
    const { records, keys } = this;
    const words = records.words.slice(records.start, records.end);
    records.start = records.end;
    this.keys = [];
    this.latest = 0;
    return { keys: Float64Array.from(keys), words };
  }

  private note(kind: number, id: number, value: unknown): void {
    const { key } = this;
    this.encoder.send(kind, id, 0, value);
    this.keys.push(key[0], key[1], key[2], key[3]);
  }
}

/** A place in the run: the key that begins at `at`. */
export interface Place {
  readonly keys: Float64Array;
  readonly at: number;
}

interface Entry extends Place {
  /** -1 for a step. */
  readonly id: number;
  readonly value: unknown;
}

export function compareKeys(one: Place, other: Place): number {
  let difference = 0;
  for (let part = 0; part < KEY && difference === 0; part++) {
    difference = one.keys[one.at + part] - other.keys[other.at + part];
  }
  return difference;
}

/** Merges the shards' journals for the listeners. */
export class JournalReader {
  private readonly listeners: Listeners;
  private decoders: Decoder[] = [];
  private read = 0;
  private told = 0;

  constructor(listeners: Listeners) {
    this.listeners = listeners;
  }

  /** The run begins again. It will be the same, so the listeners are spared what they have heard. */
  rewind(): void {
    this.decoders = [];
    this.read = 0;
  }

  /** Takes one page from each shard, all of the same windows. What comes after `last` is left out. */
  tell(pages: readonly (JournalPage | undefined)[], last?: Place): void {
    const entries: Entry[] = [];
    for (const [shard, page] of pages.entries()) if (page) this.decode(shard, page, entries);
    for (const entry of entries.sort(compareKeys)) {
      const { keys, at, id, value } = entry;
      if (last && compareKeys(entry, last) > 0) break;
      if (this.read++ < this.told) continue;
      this.told++;
      if (id < 0) this.listeners.onStep?.(value as ActorStep);
      else this.listeners.onEvent?.(value, id, keys[at]);
    }
  }

  private decode(shard: number, { keys, words }: JournalPage, entries: Entry[]): void {
    this.decoders[shard] ??= new Decoder();
    for (let record = 1, at = 0; at < keys.length; record += words[record - 1] + 1) {
      const value = this.decoders[shard].decode(words, record);
      if (words[record] !== EVENT && words[record] !== STEP) continue;
      entries.push({ keys, at, id: words[record] === STEP ? -1 : words[record + 1], value });
      at += KEY;
    }
  }
}
