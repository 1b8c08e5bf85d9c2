import { EventEmitter } from "eventemitter3";
import { importOwn } from "../../own-files.js";
import type { RunCoordinator } from "./coordinator.js";
import type { Injection } from "./course.js";
import { checkFault, type Fault } from "./fault-kinds.js";
import type { Recovery, RunEvents, RunOptions, RunResult } from "./options.js";

/** A run in progress. Await it, or its `result`. */
export class RunHandle extends EventEmitter<RunEvents> implements PromiseLike<RunResult> {
  readonly result: Promise<RunResult>;
  private readonly injected: Injection[] = [];
  private coordinator: RunCoordinator | undefined;
  /** The run, then the work for each injection that it has not taken. */
  private activity: Promise<unknown>;

  constructor(options: RunOptions) {
    super();
    this.result = importOwn<typeof import("./coordinator.js")>("./coordinator.js", import.meta.url).then(
      ({ RunCoordinator }) => {
        this.coordinator = new RunCoordinator(options, this, this.injected);
        return this.coordinator.start();
      },
    );
    this.activity = this.result;
  }

  // biome-ignore lint/suspicious/noThenProperty: awaiting the handle is the point.
  then<Value = RunResult, Other = never>(
    onResult?: ((result: RunResult) => Value | PromiseLike<Value>) | null,
    onError?: ((error: unknown) => Other | PromiseLike<Other>) | null,
  ): Promise<Value | Other> {
    return this.result.then(onResult, onError);
  }

  catch<Other>(onError: (error: unknown) => Other | PromiseLike<Other>): Promise<RunResult | Other> {
    return this.result.catch(onError);
  }

  /**
   * Pauses the system, applies the fault and runs on. It works after the result has come, too, unless there was a
   * trace. A fault that is refused rejects here and leaves the system as it was.
   */
  inject(fault: Fault): Promise<Recovery> {
    return new Promise((resolve, reject) => {
      checkFault(fault);
      const injection = { fault, resolve, reject };
      this.injected.push(injection);
      this.coordinator?.pause();
      this.activity = this.activity.then(() =>
        this.injected.includes(injection) ? this.coordinator?.resume() : undefined,
      );
      this.activity.catch(reject);
    });
  }
}

/** Runs a rule protocol on worker threads. */
export function run(options: RunOptions): RunHandle {
  return new RunHandle(options);
}
