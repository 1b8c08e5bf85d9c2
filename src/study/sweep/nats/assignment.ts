import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer, JsMsg } from "@nats-io/jetstream";
import { sharedCopy } from "../../../shared-memory.js";
import type { Nats } from "../../../transport/nats/connect.js";
import { type Batch, inputsOf } from "../batch.js";
import type { Inputs } from "../inputs.js";
import { BEAT_MS, type Result, SILENCE_MS, STREAM, subjects } from "./messages.js";

const RETRY_MS = 250;

/** A sweep that a worker has accepted. Its requests wait out any outage, and reject only once it has ended. */
export class Assignment {
  /** When the sweep last offered itself. */
  heard = 0;
  /** Of several sweeps, the one with the earliest turn is served next. */
  turn = 0;
  private readonly ending = new AbortController();
  private readonly inputs = new Map<string, Promise<Uint8Array>>();
  private consumer: Consumer | undefined;

  constructor(
    private readonly nats: Nats,
    private readonly sweep: string,
  ) {
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.ending.signal;
  }

  end(): void {
    this.ending.abort();
  }

  /** Null if there is none just now. */
  async nextJob(): Promise<JsMsg | null> {
    this.turn = performance.now();
    try {
      this.consumer ??= await this.unlessEnded(this.nats.manager.jetstream().consumers.get(STREAM, this.sweep));
      const message = await this.unlessEnded(this.consumer.next({ expires: BEAT_MS }));
      // Waiting at an empty queue keeps a thread from the other sweeps.
      if (!message) this.turn = performance.now() + SILENCE_MS;
      return message;
    } catch {
      await sleep(RETRY_MS, undefined, { signal: this.signal }).catch(() => {});
      return null;
    }
  }

  /** Each is fetched from the sweep once. */
  async inputsFor(batch: Batch): Promise<Inputs> {
    const entries = inputsOf(batch).map(async (digest) => {
      if (!this.inputs.has(digest)) this.inputs.set(digest, this.fetch(digest));
      return [digest, await this.inputs.get(digest)];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  async deliver(result: Result): Promise<void> {
    const whole = Buffer.from(JSON.stringify(result));
    const fits = whole.length <= (this.nats.connection.info?.max_payload ?? whole.length);
    const notice: Result = { id: result.id, problem: "too-large", message: "" };
    await this.ask(subjects.results(this.sweep), fits ? whole : JSON.stringify(notice));
  }

  private async fetch(digest: string): Promise<Uint8Array> {
    const chunks: Uint8Array[] = [];
    for (let offset = 0; ; ) {
      const chunk = await this.ask(subjects.inputs(this.sweep), JSON.stringify({ digest, offset }));
      if (chunk.length === 0) return sharedCopy(Uint8Array, Buffer.concat(chunks));
      chunks.push(chunk);
      offset += chunk.length;
    }
  }

  private async ask(subject: string, payload: Uint8Array | string): Promise<Uint8Array> {
    for (;;) {
      try {
        return (await this.unlessEnded(this.nats.connection.request(subject, payload, { timeout: SILENCE_MS }))).data;
      } catch {
        await sleep(RETRY_MS, undefined, { signal: this.signal });
      }
    }
  }

  private unlessEnded<Value>(work: Promise<Value>): Promise<Value> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(signal.reason);
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
    });
  }
}
