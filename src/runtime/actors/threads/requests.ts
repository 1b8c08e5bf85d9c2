import { CoppiceError, usage } from "../../../errors.js";
import { checkKnown } from "../../../known-options.js";

export interface RequestOptions {
  /** Rejects with `TIMEOUT` once this long has passed. Default: it waits for as long as the actor lives. */
  readonly timeoutMs?: number;
  /** Rejects with the signal's reason. Like a timeout, it does not take the input back. */
  readonly signal?: AbortSignal;
}

interface Pending {
  readonly number: number;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const LAST_NUMBER = 2 ** 30 - 1;
const FIRST_ENTRIES = 256;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** The application's requests that wait for an actor's reply. */
export class Requests {
  /** That of the last one opened. */
  number = 0;
  size = 0;
  /** By the low bits of their numbers, which is several times as fast as a map. A number whose entry is taken is skipped. */
  private pending: (Pending | undefined)[] = new Array(FIRST_ENTRIES).fill(undefined);
  /** The numbers of those that each signal aborts. Node warns of a signal with many listeners, so they share one. */
  private readonly abortable = new Map<AbortSignal, Set<number>>();
  private readonly onAbort = ({ target }: Event): void => {
    const signal = target as AbortSignal;
    for (const number of this.abortable.get(signal) ?? []) this.reject(number, signal.reason);
  };
  private readonly keep = (resolve: Pending["resolve"], reject: Pending["reject"]): void =>
    this.put({ number: this.number, resolve, reject });

  open(id: number, options: RequestOptions | undefined): Promise<unknown> {
    if (options !== undefined) checkOptions(options);
    if (2 * ++this.size > this.pending.length) this.grow();
    do this.number = (this.number + 1) & LAST_NUMBER;
    while (this.pending[this.number & (this.pending.length - 1)] !== undefined);
    const reply = new Promise(this.keep);
    return options === undefined ? reply : this.limit(reply, id, this.number, options);
  }

  resolve(number: number, value: unknown): void {
    this.take(number)?.resolve(value);
  }

  reject(number: number, error: unknown): void {
    this.take(number)?.reject(error);
  }

  /** Rejects a request if its way to the actor fails. */
  follow(number: number, sent: Promise<unknown>): void {
    sent.catch((error) => this.reject(number, error));
  }

  rejectAll(error: unknown): void {
    for (const request of this.pending) if (request) this.reject(request.number, error);
  }

  private limit(reply: Promise<unknown>, id: number, number: number, options: RequestOptions): Promise<unknown> {
    const { timeoutMs = Number.POSITIVE_INFINITY, signal } = options;
    const onTimeout = (): void =>
      this.reject(number, new CoppiceError("TIMEOUT", `actor ${id} did not reply within ${timeoutMs} ms`));
    const timer = timeoutMs <= LONGEST_TIMEOUT_MS ? setTimeout(onTimeout, timeoutMs) : undefined;
    if (signal) this.listen(signal, number);
    return reply.finally(() => {
      clearTimeout(timer);
      if (signal) this.ignore(signal, number);
    });
  }

  private listen(signal: AbortSignal, number: number): void {
    if (this.abortable.get(signal)?.add(number)) return;
    this.abortable.set(signal, new Set([number]));
    signal.addEventListener("abort", this.onAbort);
  }

  private ignore(signal: AbortSignal, number: number): void {
    const numbers = this.abortable.get(signal);
    numbers?.delete(number);
    if (numbers?.size) return;
    this.abortable.delete(signal);
    signal.removeEventListener("abort", this.onAbort);
  }

  private put(request: Pending): void {
    this.pending[request.number & (this.pending.length - 1)] = request;
  }

  private take(number: number): Pending | undefined {
    const entry = number & (this.pending.length - 1);
    const request = this.pending[entry];
    if (request?.number !== number) return undefined;
    this.pending[entry] = undefined;
    this.size--;
    return request;
  }

  private grow(): void {
    const old = this.pending;
    this.pending = new Array(2 * old.length).fill(undefined);
    for (const request of old) if (request) this.put(request);
  }
}

function checkOptions(options: RequestOptions): void {
  checkKnown("ask", options, ["timeoutMs", "signal"]);
  const { timeoutMs = 0, signal } = options;
  if (!(typeof timeoutMs === "number" && timeoutMs >= 0)) {
    usage(`timeoutMs must be a number of at least 0, not ${timeoutMs}`);
  }
  signal?.throwIfAborted();
}
