import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { JsMsg } from "@nats-io/jetstream";
import { CoppiceError, messageOf } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";
import { moduleDigest } from "../../../runtime/digest.js";
import { modulePath, pinModule } from "../../../runtime/modules.js";
import { workerCount } from "../../../runtime/threads/worker-group.js";
import { connectNats, type Nats, watchConnection } from "../../../transport/nats/connect.js";
import { type Code, engineCode, pathsOf } from "../code.js";
import { TrialPool } from "../pool.js";
import { Assignment } from "./assignment.js";
import {
  type Answer,
  BEAT_MS,
  decode,
  type Job,
  job,
  type Offer,
  offer,
  type Result,
  refusalOf,
  SILENCE_MS,
  subjects,
} from "./messages.js";
import type { SweepWorkerOptions, SweepWorkerResult } from "./options.js";

/** A sweep that is silent for this long was killed, and its trials are stopped. */
const FORGET_MS = 60_000;

/** Runs the trials of every sweep whose code it has, until the signal aborts. */
export async function runSweepWorker(options: SweepWorkerOptions): Promise<SweepWorkerResult> {
  checkKnown("sweepWorker", options, ["nats", "modules", "workers", "signal", "onNotice"]);
  const threads = workerCount(options.workers, false);
  const paths = [options.modules ?? []].flat().map(modulePath);
  const code = {
    ...engineCode(),
    modules: Object.fromEntries(paths.map((path) => [path, moduleDigest(pinModule(path))])),
  };
  const pool = TrialPool.take(threads, pathsOf(code.modules));
  try {
    await Promise.all(Array.from({ length: threads }, () => pool.run("checkModules", [pool.paths])));
    const nats = await connectNats(options.nats);
    return await new Worker(nats, pool, code, options).serve().finally(() => nats.connection.close());
  } finally {
    await pool.close();
  }
}

class Worker {
  private readonly id = randomUUID();
  private readonly assignments = new Map<string, Assignment>();
  private readonly refused = new Set<string>();
  private readonly inHand = new Set<JsMsg>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private trials = 0;
  private sweeps = 0;
  private stopped = false;
  private failure: Error | undefined;

  constructor(
    private readonly nats: Nats,
    private readonly pool: TrialPool,
    private readonly code: Code,
    private readonly options: SweepWorkerOptions,
  ) {}

  async serve(): Promise<SweepWorkerResult> {
    const { connection, where } = this.nats;
    const { signal, onNotice } = this.options;
    const stop = (): void => this.stop();
    connection.subscribe(subjects.offers, {
      callback: (error, message) => (error ? this.lost(error) : this.consider(decode(offer, message))),
    });
    connection.publish(subjects.hello);
    const onChange = (connected: boolean): void =>
      onNotice?.(connected ? `reached NATS at ${where} again` : `cannot reach NATS at ${where}; trying again`);
    void watchConnection(this.nats, onChange, (error) => this.stop(error));
    const timer = setInterval(() => this.beat(), BEAT_MS);
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
    onNotice?.(`ready for trials from NATS at ${where}`);
    await Promise.all(Array.from({ length: this.pool.threads }, () => this.lane()));
    clearInterval(timer);
    signal?.removeEventListener("abort", stop);
    if (this.failure) throw this.failure;
    return { trials: this.trials, sweeps: this.sweeps, refused: this.refused.size };
  }

  private consider(heard: Offer | undefined): void {
    if (!heard || this.stopped) return;
    const { sweep, code, over } = heard;
    if (over) {
      this.drop(sweep);
      return;
    }
    const refusal = refusalOf(code, this.code);
    const answer: Answer = { worker: this.id, threads: this.pool.threads, refusal };
    this.nats.connection.publish(subjects.answers(sweep), JSON.stringify(answer));
    if (refusal) {
      if (!this.refused.has(sweep)) this.options.onNotice?.(`this worker refused sweep ${sweep} because ${refusal}`);
      this.refused.add(sweep);
      return;
    }
    let assignment = this.assignments.get(sweep);
    if (!assignment) {
      assignment = new Assignment(this.nats, sweep);
      this.assignments.set(sweep, assignment);
      this.sweeps++;
      this.options.onNotice?.(`taking trials of sweep ${sweep}`);
    }
    assignment.heard = performance.now();
    this.events.emit("change");
  }

  private drop(sweep: string): void {
    this.assignments.get(sweep)?.end();
    this.assignments.delete(sweep);
  }

  /** The main thread does no trials, so it can vouch for one that takes hours. */
  private beat(): void {
    for (const message of this.inHand) message.working();
    for (const [sweep, { heard }] of this.assignments) if (performance.now() - heard > FORGET_MS) this.drop(sweep);
  }

  /** Keeps one thread busy. It takes a job only when it can start it, so that no other worker stands idle. */
  private async lane(): Promise<void> {
    while (!this.stopped) {
      const live = [...this.assignments.values()].filter(({ heard }) => performance.now() - heard < SILENCE_MS);
      const [assignment] = live.sort((one, other) => one.turn - other.turn);
      if (!assignment) await once(this.events, "change");
      const message = await assignment?.nextJob();
      if (message) await this.work(assignment, message);
    }
  }

  private async work(assignment: Assignment, message: JsMsg): Promise<void> {
    const given = decode(job, message);
    if (!given) {
      this.options.onNotice?.("this worker refused a malformed job");
      message.term();
      return;
    }
    this.inHand.add(message);
    const settle = (done: boolean): void => {
      if (this.inHand.delete(message)) message[done ? "ack" : "nak"]();
    };
    const result = await this.resultOf(assignment, given);
    if (!result) return settle(false);
    if ("rows" in result) this.trials += given.batch.count;
    // The thread goes on to its next job while these rows travel.
    assignment.deliver(result).then(
      () => settle(true),
      () => settle(false),
    );
  }

  /** Undefined if the job should go back to the queue. */
  private async resultOf(assignment: Assignment, { id, version, engine, batch }: Job): Promise<Result | undefined> {
    const { pool } = this;
    const refuse = (message: string): Result => {
      this.options.onNotice?.(`this worker refused a job: ${message}`);
      return { id, problem: "refused", message };
    };
    const refusal = refusalOf({ version, engine, modules: batch.modules }, this.code);
    if (refusal) return refuse(refusal);
    try {
      const inputs = await assignment.inputsFor(batch);
      return { id, rows: await pool.run("runBatch", [batch, pool.paths, inputs], assignment.signal) };
    } catch (error) {
      if (assignment.signal.aborted) return undefined;
      const code = error instanceof CoppiceError && error.code;
      if (code === "WORKER_FAILED") return { id, problem: "died", message: messageOf(error) };
      if (code !== "BAD_DEFINITION") return refuse(messageOf(error));
      // Its own modules no longer load as they did, which is no reason to fail the sweep.
      this.stop(error as Error);
      return undefined;
    }
  }

  private lost(error: unknown): void {
    this.stop(new CoppiceError("UNREACHABLE", `NATS at ${this.nats.where} stopped this worker: ${messageOf(error)}`));
  }

  private stop(failure?: Error): void {
    if (this.stopped) return;
    this.stopped = true;
    this.failure = failure;
    if (!this.nats.connection.isClosed()) for (const message of this.inHand) message.nak();
    this.inHand.clear();
    for (const sweep of this.assignments.keys()) this.drop(sweep);
    this.events.emit("change");
  }
}
