import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Msg } from "@nats-io/transport-node";
import { CoppiceError, messageOf, usage } from "../../../errors.js";
import { connectNats, type Nats, watchConnection } from "../../../transport/nats/connect.js";
import type { NatsTarget } from "../../../transport/nats/options.js";
import { isRefusal } from "../../../transport/nats/streams.js";
import type { Batch, Rows } from "../batch.js";
import type { Code } from "../code.js";
import type { Inputs } from "../inputs.js";
import type { SweepOptions } from "../options.js";
import type { Executor } from "../schedule.js";
import { answer, BEAT_MS, decode, inputRequest, type Job, type Offer, result, subjects } from "./messages.js";
import { Roster } from "./roster.js";
import { JobStream } from "./stream.js";

const DEFAULT_WAIT_SECONDS = 30;
const CHUNK_BYTES = 1 << 19;

type QueueOptions = Pick<SweepOptions, "waitSeconds" | "signal" | "onNotice">;

interface Outstanding {
  readonly batch: Batch;
  readonly bytes: Uint8Array;
  state: "sending" | "stored" | "unsent";
  resolve(rows: Rows): void;
  reject(error: Error): void;
}

/** Resolves once the queue exists and a worker has accepted the sweep. */
export async function openQueue(target: NatsTarget, code: Code, inputs: Inputs, options: QueueOptions): Promise<Queue> {
  const { waitSeconds = DEFAULT_WAIT_SECONDS } = options;
  if (!(waitSeconds >= 0)) usage(`the wait must be 0 seconds or more, not ${waitSeconds}`);
  const nats = await connectNats(target);
  const sweep = randomUUID();
  const stream = new JobStream(nats, sweep);
  const queue = new Queue(nats, stream, { sweep, code, over: false }, inputs, { ...options, waitSeconds });
  await queue.ready().catch(async (error: unknown) => {
    await queue.close();
    throw error;
  });
  return queue;
}

/** A sweep's end of the work queue. A job is outstanding until its rows arrive, whatever the server does meanwhile. */
class Queue implements Executor {
  /** Long enough to hide a round trip between sites. */
  readonly batchSeconds = 0.25;
  private readonly roster = new Roster();
  private readonly jobs = new Map<number, Outstanding>();
  private readonly timer: NodeJS.Timeout;
  private nextId = 0;
  private stalledBeats = 0;
  private reachable = true;
  private repairing = false;
  /** Why the queue cannot be used just now. */
  private trouble: string | undefined = "no answer yet";
  private failure: Error | undefined;

  constructor(
    private readonly nats: Nats,
    private readonly stream: JobStream,
    private readonly offer: Offer,
    private readonly inputs: Inputs,
    private readonly options: QueueOptions & { readonly waitSeconds: number },
  ) {
    const on = (subject: string, handle: (message: Msg) => void): unknown =>
      nats.connection.subscribe(subject, {
        callback: (error, message) => (error ? this.lost(error) : handle(message)),
      });
    on(subjects.hello, () => this.announce());
    on(subjects.answers(offer.sweep), (message) => {
      const heard = decode(answer, message);
      if (heard) this.roster.hear(heard);
    });
    on(subjects.results(offer.sweep), (message) => this.receive(message));
    on(subjects.inputs(offer.sweep), (message) => this.serveInput(message));
    const onChange = (connected: boolean): void => {
      this.reachable = connected;
    };
    void watchConnection(nats, onChange, (error) => this.fail(error));
    this.timer = setInterval(() => this.beat(), BEAT_MS);
    void this.repair().then(() => this.announce());
  }

  get lanes(): number {
    return Math.max(1, this.roster.threads);
  }

  private get stalled(): boolean {
    return !this.reachable || this.roster.threads === 0 || this.trouble !== undefined;
  }

  async ready(): Promise<void> {
    while (this.stalled) {
      if (this.failure) throw this.failure;
      await sleep(5, undefined, { signal: this.options.signal });
    }
  }

  run(batch: Batch): Promise<Rows> {
    const { version, engine } = this.offer.code;
    const id = this.nextId++;
    const bytes = Buffer.from(JSON.stringify({ id, version, engine, batch } satisfies Job));
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      if (bytes.length > this.maxPayload) throw this.tooLarge(batch);
      const job: Outstanding = { batch, bytes, state: "unsent", resolve, reject };
      this.jobs.set(id, job);
      void this.send(job);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.fail(new CoppiceError("CLOSED", "the sweep has ended"));
    this.announce(true);
    // What cannot be removed now expires on the server.
    const isUsable = this.reachable && this.trouble === undefined && !this.nats.connection.isClosed();
    if (isUsable) await this.stream.remove().catch(() => {});
    await this.nats.connection.close();
  }

  private get maxPayload(): number {
    return this.nats.connection.info?.max_payload ?? CHUNK_BYTES;
  }

  /** A batch that fails this way is tried again in halves. */
  private tooLarge({ count }: Batch): Error {
    const message = `one trial needs a message larger than the max_payload of NATS at ${this.nats.where}`;
    return new CoppiceError(count > 1 ? "WORKER_FAILED" : "LIMIT", message);
  }

  private announce(over: boolean = false): void {
    const { connection } = this.nats;
    if (!connection.isClosed()) connection.publish(subjects.offers, JSON.stringify({ ...this.offer, over }));
  }

  private async send(job: Outstanding): Promise<void> {
    job.state = "sending";
    try {
      await this.stream.publish(job.bytes);
      job.state = "stored";
    } catch (error) {
      job.state = "unsent";
      if (isRefusal(this.nats, error)) this.lost(error);
    }
  }

  private receive(message: Msg): void {
    const outcome = decode(result, message);
    if (!outcome) return;
    // A job that was redelivered can be answered twice.
    const job = this.jobs.get(outcome.id);
    this.jobs.delete(outcome.id);
    message.respond();
    if (!job) return;
    if ("rows" in outcome) {
      const { count, measured } = job.batch;
      const { text, values, seconds } = outcome.rows;
      const counts = [text.split("\n").length - 1, values.length / (1 + measured.length), seconds.length];
      if (counts.every((rows) => rows === count)) job.resolve(outcome.rows);
      else job.reject(new CoppiceError("MISMATCH", "a worker sent rows that do not fit their job"));
    } else if (outcome.problem === "died") job.reject(new CoppiceError("WORKER_FAILED", outcome.message));
    else if (outcome.problem === "too-large") job.reject(this.tooLarge(job.batch));
    else job.reject(new CoppiceError("MISMATCH", `a worker refused a job: ${outcome.message}`));
  }

  private serveInput(message: Msg): void {
    const request = decode(inputRequest, message);
    const bytes = request && this.inputs[request.digest];
    if (bytes) message.respond(bytes.slice(request.offset, request.offset + Math.min(CHUNK_BYTES, this.maxPayload)));
  }

  private beat(): void {
    const { waitSeconds, onNotice } = this.options;
    this.announce();
    this.roster.forgetSilent();
    this.stalledBeats = this.stalled ? this.stalledBeats + 1 : 0;
    const waited = (this.stalledBeats * BEAT_MS) / 1000;
    if (waited > 0 && waited >= waitSeconds) this.fail(new CoppiceError("UNREACHABLE", this.whyStalled()));
    else if (this.stalledBeats === 1) onNotice?.(`${this.whyStalled()}. Waiting up to ${waitSeconds} s`);
    if (this.reachable && !this.repairing) void this.repair();
  }

  private whyStalled(): string {
    const { where } = this.nats;
    const { refusal } = this.roster;
    if (!this.reachable) return `cannot reach NATS at ${where} any more`;
    if (this.trouble !== undefined) return `the work queue on NATS at ${where} is unavailable: ${this.trouble}`;
    if (refusal) return `no worker on NATS at ${where} accepts this sweep. One refused it because ${refusal}`;
    return `no worker is listening on NATS at ${where}: start one with coppice worker --nats ${where.replaceAll(" ", "")}`;
  }

  /** Sends again what never reached the server, and everything if the server holds nothing. */
  private async repair(): Promise<void> {
    this.repairing = true;
    const stored = new Set([...this.jobs.values()].filter(({ state }) => state === "stored"));
    try {
      const held = await this.stream.held();
      this.trouble = undefined;
      for (const job of this.jobs.values()) {
        if (job.state === "unsent" || (held === 0 && stored.has(job))) void this.send(job);
      }
    } catch (error) {
      this.trouble = messageOf(error);
      if (isRefusal(this.nats, error)) this.lost(error);
    }
    this.repairing = false;
  }

  private lost(error: unknown): void {
    this.fail(new CoppiceError("UNREACHABLE", `NATS at ${this.nats.where} stopped the sweep: ${messageOf(error)}`));
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const job of this.jobs.values()) job.reject(this.failure);
    this.jobs.clear();
  }
}
