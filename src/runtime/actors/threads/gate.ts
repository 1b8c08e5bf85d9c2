import type { Encoder } from "./codec.js";
import { ASK, INPUT } from "./mailbox.js";
import { MAIL } from "./records.js";

/** How many inputs may be on their way or unhandled, and how many words of them may wait for one link. */
const MAX_INPUTS = 1024;
const MAX_UNSENT_WORDS = 1 << 16;

interface Waiting {
  readonly shard: number;
  readonly subject: number;
  readonly from: number;
  readonly input: unknown;
  resolve(): void;
  reject(error: unknown): void;
  next?: Waiting;
}

/** Back-pressure: lets inputs in, in order, only as fast as the shards get through them. */
export class Gate {
  private readonly congested = new Set<number>();
  private readonly watchers: (() => void)[] = [];
  private unhandled = 0;
  private first: Waiting | undefined;
  private last: Waiting | undefined;

  constructor(private readonly encoders: readonly Encoder[]) {}

  get empty(): boolean {
    return this.first === undefined && this.unhandled === 0 && this.watchers.length === 0;
  }

  enter(shard: number, subject: number, from: number, input: unknown): Promise<void> | undefined {
    if (!this.first && this.hasRoom(shard)) return this.pass(shard, subject, from, input);
    return new Promise((resolve, reject) => {
      const waiting: Waiting = { shard, subject, from, input, resolve, reject };
      if (this.first && this.last) this.last.next = waiting;
      else this.first = waiting;
      this.last = waiting;
    });
  }

  noteProgress(shard: number, handled: number, congested: boolean): void {
    this.unhandled -= handled;
    if (congested) this.congested.add(shard);
    else this.congested.delete(shard);
  }

  /** For mail that does not pass the gate: calls back once the threads have caught up with it. */
  whenRoom(then: () => void): void {
    if (this.watchers.length === 0 && this.isClear) then();
    else this.watchers.push(then);
  }

  admit(): void {
    if (this.watchers.length > 0 && this.isClear) for (const then of this.watchers.splice(0)) then();
    for (; this.first && this.hasRoom(this.first.shard); this.first = this.first.next) {
      const { shard, subject, from, input, resolve, reject } = this.first;
      try {
        this.pass(shard, subject, from, input);
        resolve();
      } catch (error) {
        reject(error);
      }
    }
  }

  refuseAll(error: unknown): void {
    for (; this.first; this.first = this.first.next) this.first.reject(error);
  }

  private get isClear(): boolean {
    return this.congested.size === 0 && this.encoders.every(({ link }) => link.length < MAX_UNSENT_WORDS);
  }

  private hasRoom(shard: number): boolean {
    return (
      this.unhandled < MAX_INPUTS && this.congested.size === 0 && this.encoders[shard].link.length < MAX_UNSENT_WORDS
    );
  }

  private pass(shard: number, subject: number, from: number, input: unknown): undefined {
    this.encoders[shard].send(MAIL, subject, from, input);
    if (from === INPUT || from <= ASK) this.unhandled++;
  }
}
