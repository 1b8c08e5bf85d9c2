import { CoppiceError } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";

export interface RequestOptions {
  /** Rejects with `TIMEOUT` once this long has passed. Default: it waits for as long as the actor lives. */
  readonly timeoutMs?: number;
  /** Rejects with the signal's reason. Like a timeout, it does not take the input back. */
  readonly signal?: AbortSignal;
}

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const NUMBERS = 2 ** 30;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** The application's requests that wait for an actor's reply. */
export class Requests {
  /** That of the last one opened. */
  number = 0;
  private readonly pending = new Map<number, Pending>();

  get size(): number {
    return this.pending.size;
  }

  open(id: number, options: RequestOptions | undefined): Promise<unknown> {
    if (options !== undefined) checkOptions(options);
    do this.number = (this.number + 1) % NUMBERS;
    while (this.pending.has(this.number));
    const { number } = this;
    const reply = new Promise((resolve, reject) => this.pending.set(number, { resolve, reject }));
    if (options === undefined) return reply;
    const { timeoutMs = Number.POSITIVE_INFINITY, signal } = options;
    const onAbort = (): void => this.reject(number, signal?.reason);
    const onTimeout = (): void =>
      this.reject(number, new CoppiceError("TIMEOUT", `actor ${id} did not reply within ${timeoutMs} ms`));
    const timer = timeoutMs <= LONGEST_TIMEOUT_MS ? setTimeout(onTimeout, timeoutMs) : undefined;
    signal?.addEventListener("abort", onAbort);
    return reply.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
    });
  }

  resolve(number: number, value: unknown): void {
    this.pending.get(number)?.resolve(value);
    this.pending.delete(number);
  }

  reject(number: number, error: unknown): void {
    this.pending.get(number)?.reject(error);
    this.pending.delete(number);
  }

  rejectAll(error: unknown): void {
    for (const number of this.pending.keys()) this.reject(number, error);
  }
}

function checkOptions(options: RequestOptions): void {
  checkKnown("ask", options, ["timeoutMs", "signal"]);
  const { timeoutMs = 0, signal } = options;
  if (!(typeof timeoutMs === "number" && timeoutMs >= 0)) {
    throw new CoppiceError("USAGE", `timeoutMs must be a number of at least 0, not ${timeoutMs}`);
  }
  signal?.throwIfAborted();
}
