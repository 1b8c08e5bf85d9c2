// Within one process, a lock that nobody else wants needs no token: a thread takes it by writing its name in this table.
// Any other request counts itself here and asks for a visit. No new holder gets into the table while one is counted,
// and the service thread keeps a visit waiting until the holder that was already there has left.
import { shared } from "../shared-memory.js";
import type { LockMode } from "./types.js";

/** A name's bucket has one slot for each bit of a word. */
const WAYS = 32;
const COUNTS_PER_BUCKET = 16;
/** Names are stored a cache line at a time, so that short ones never touch the memory that long ones need. */
const CHUNK = 32;
export const MAX_TABLE_NAME = 256;
export const NO_SLOT = -1;

const WORD = 0;
const HASH = 1;
const LENGTH = 2;
const HOLDERS = 3;
const WAITING_EXCLUSIVE = 4;
const WAITING_SHARED = 5;
/** The last two hold the readers' fence, as one double. */
const RECORD = 8;

/** The word is 0 while the slot is free. Its low bits say which member has it. */
const TENANT = (1 << 16) - 1;
const HELD = 1 << 16;
const SHARED = 1 << 17;
/** The service thread has looked. Only it sets this, so while it stays set the slot has not changed hands. */
const PINNED = 1 << 18;
/** A conflicting request waits: no more readers may join, and the service thread must hear when the slot is vacated. */
const AWAITED = 1 << 19;
const STOLEN = 1 << 20;
/** The holder did not heed the theft, and no longer counts. */
const OUSTED = 1 << 21;

/** It reaches other threads without being copied. Pages that nobody touches cost nothing. */
export interface TableMemory {
  /** For each bucket, the slots that are in use. */
  readonly masks: Int32Array;
  /** For each class of hashes, the visits that are asked for or under way. */
  readonly visits: Int32Array;
  readonly records: Int32Array;
  readonly readerFences: Float64Array;
  readonly text: Uint16Array;
}

/** `buckets` is a power of two. */
export function tableMemory(buckets: number): TableMemory {
  const records = shared(Int32Array, buckets * WAYS * RECORD);
  return {
    masks: shared(Int32Array, buckets),
    visits: shared(Int32Array, buckets * COUNTS_PER_BUCKET),
    records,
    readerFences: new Float64Array(records.buffer),
    text: shared(Uint16Array, buckets * WAYS * MAX_TABLE_NAME),
  };
}

/** FNV-1a, with the high bits folded into the low ones that choose a bucket. */
export function hashOf(name: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}

function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

/** A slot, as the service thread saw it at one moment. */
export interface Tenancy {
  readonly slot: number;
  readonly tenant: number;
  readonly name: string;
  readonly mode: LockMode;
  /** Only for readers. */
  readonly fence: number;
  readonly holders: number;
  readonly waiting: readonly [exclusive: number, shared: number];
}

export class NameTable {
  private readonly masks: Int32Array;
  private readonly visits: Int32Array;
  private readonly records: Int32Array;
  private readonly readerFences: Float64Array;
  private readonly text: Uint16Array;
  /** Slots are numbered way by way, so that a quiet table stays within the first. */
  private readonly wayShift: number;
  private readonly bucketMask: number;
  private readonly countMask: number;

  constructor({ masks, visits, records, readerFences, text }: TableMemory) {
    this.masks = masks;
    this.visits = visits;
    this.records = records;
    this.readerFences = readerFences;
    this.text = text;
    this.wayShift = lowestBit(masks.length);
    this.bucketMask = masks.length - 1;
    this.countMask = visits.length - 1;
  }

  countVisit(hash: number, change: 1 | -1): void {
    Atomics.add(this.visits, hash & this.countMask, change);
  }

  visitsOf(hash: number): number {
    return Atomics.load(this.visits, hash & this.countMask);
  }

  // An application thread's side. No step waits for another thread, so one that dies halfway holds nobody up.

  /** The first half of taking a name. Unless it returns `NO_SLOT`, nobody has the name, and `confirm` must follow. */
  reserve(name: string, hash: number, tenant: number): number {
    const { records } = this;
    const bucket = hash & this.bucketMask;
    const slot = this.takeFreeSlot(bucket, tenant);
    if (slot === NO_SLOT) return NO_SLOT;
    records[slot * RECORD + HASH] = hash;
    // Each rival announces itself before it looks, so of any two at least one sees the other.
    const others = Atomics.or(this.masks, bucket, 1 << (slot >> this.wayShift));
    if (this.nextWithHash(others, hash) !== 0 || this.visitsOf(hash) > 0) {
      this.vacate(slot);
      return NO_SLOT;
    }
    records[slot * RECORD + LENGTH] = name.length;
    for (let at = 0; at < name.length; at++) this.text[this.textAt(slot, at)] = name.charCodeAt(at);
    this.setCounts(slot, 1, 0, 0);
    return slot;
  }

  /** Fails, and vacates the slot, if the service thread has looked meanwhile and taken the name for free. */
  confirm(slot: number, tenant: number, mode: LockMode, fence: number): boolean {
    if (mode === "shared") this.readerFences[(slot * RECORD) / 2 + 3] = fence;
    const word = tenant | HELD | (mode === "shared" ? SHARED : 0);
    if (Atomics.compareExchange(this.records, slot * RECORD + WORD, tenant, word) === tenant) return true;
    this.vacate(slot);
    return false;
  }

  /** Returns whether the service thread must be told. */
  vacate(slot: number): boolean {
    Atomics.and(this.masks, slot & this.bucketMask, ~(1 << (slot >> this.wayShift)));
    return (Atomics.exchange(this.records, slot * RECORD + WORD, 0) & AWAITED) !== 0;
  }

  /** For `locks.query()`. */
  setCounts(slot: number, holders: number, exclusive: number, sharing: number): void {
    this.records[slot * RECORD + HOLDERS] = holders;
    this.records[slot * RECORD + WAITING_EXCLUSIVE] = exclusive;
    this.records[slot * RECORD + WAITING_SHARED] = sharing;
  }

  admitsReaders(slot: number): boolean {
    return (this.wordOf(slot) & (SHARED | AWAITED)) === SHARED;
  }

  barReaders(slot: number): void {
    Atomics.or(this.records, slot * RECORD + WORD, AWAITED);
  }

  isStolen(slot: number): boolean {
    return (this.wordOf(slot) & STOLEN) !== 0;
  }

  /** Whether a request would wait. It goes by the hash alone, so it is only a hint. */
  seemsHeld(hash: number, mode: LockMode): boolean {
    const ways = this.nextWithHash(Atomics.load(this.masks, hash & this.bucketMask), hash);
    const word = ways === 0 ? 0 : this.wordOf(this.slotOf(hash, ways));
    return (word & HELD) !== 0 && (mode === "exclusive" || (word & SHARED) === 0);
  }

  // The service thread's side.

  /** While a visit of the name is counted, no other holder can follow this one. */
  find(name: string, hash: number): Tenancy | undefined {
    const mask = Atomics.load(this.masks, hash & this.bucketMask);
    for (let ways = this.nextWithHash(mask, hash); ways !== 0; ways = this.nextWithHash(ways & (ways - 1), hash)) {
      const tenancy = this.inspect(this.slotOf(hash, ways));
      if (tenancy?.name === name) return tenancy;
    }
    return undefined;
  }

  tenancies(): Tenancy[] {
    const all: Tenancy[] = [];
    for (let bucket = 0; bucket <= this.bucketMask; bucket++) {
      for (let ways = Atomics.load(this.masks, bucket); ways !== 0; ways &= ways - 1) {
        const tenancy = this.inspect(this.slotOf(bucket, ways));
        if (tenancy) all.push(tenancy);
      }
    }
    return all;
  }

  /** Asks to hear when a tenancy that was just found ends. Returns false if it has ended already. */
  await({ slot }: Tenancy, stealing: boolean): boolean {
    return this.mark(slot, PINNED, AWAITED | (stealing ? STOLEN : 0));
  }

  /** The slot stays its thread's to vacate, since that may yet write to it. */
  oust(slot: number): void {
    this.mark(slot, STOLEN, OUSTED);
  }

  /** Only for a member whose thread will not touch the table again. */
  vacateAll(tenant: number): void {
    const slots = WAYS << this.wayShift;
    for (let slot = 0; slot < slots; slot++) {
      if ((this.records[slot * RECORD + WORD] & TENANT) === tenant) this.vacate(slot);
    }
  }

  private inspect(slot: number): Tenancy | undefined {
    if (!this.mark(slot, TENANT, PINNED)) return undefined;
    const { records } = this;
    const word = this.wordOf(slot);
    if ((word & (PINNED | HELD | OUSTED)) !== (PINNED | HELD)) return undefined;
    const length = records[slot * RECORD + LENGTH];
    const tenancy: Tenancy = {
      slot,
      tenant: word & TENANT,
      name: String.fromCharCode(...Array.from({ length }, (_, at) => this.text[this.textAt(slot, at)])),
      mode: word & SHARED ? "shared" : "exclusive",
      fence: this.readerFences[(slot * RECORD) / 2 + 3],
      holders: records[slot * RECORD + HOLDERS],
      waiting: [records[slot * RECORD + WAITING_EXCLUSIVE], records[slot * RECORD + WAITING_SHARED]],
    };
    return this.wordOf(slot) & PINNED ? tenancy : undefined;
  }

  /** Sets `flags`, provided that one of the `required` bits is set. */
  private mark(slot: number, required: number, flags: number): boolean {
    for (let word = this.wordOf(slot); word & required; word = this.wordOf(slot)) {
      if (Atomics.compareExchange(this.records, slot * RECORD + WORD, word, word | flags) === word) return true;
    }
    return false;
  }

  private takeFreeSlot(bucket: number, tenant: number): number {
    for (let free = ~Atomics.load(this.masks, bucket); free !== 0; free &= free - 1) {
      const slot = this.slotOf(bucket, free);
      if (Atomics.compareExchange(this.records, slot * RECORD + WORD, 0, tenant) === 0) return slot;
    }
    return NO_SLOT;
  }

  /** Drops ways from the low end until the lowest has this hash. */
  private nextWithHash(ways: number, hash: number): number {
    let rest = ways;
    while (rest !== 0 && this.records[this.slotOf(hash, rest) * RECORD + HASH] !== hash) rest &= rest - 1;
    return rest;
  }

  /** The slot of the lowest of `ways`, in a hash's bucket. */
  private slotOf(hash: number, ways: number): number {
    return (lowestBit(ways) << this.wayShift) | (hash & this.bucketMask);
  }

  private wordOf(slot: number): number {
    return Atomics.load(this.records, slot * RECORD + WORD);
  }

  private textAt(slot: number, at: number): number {
    const offset = at % CHUNK;
    return (((at - offset) * WAYS) << this.wayShift) + slot * CHUNK + offset;
  }
}
