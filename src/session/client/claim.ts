import { realTimers } from "../clock.js";
import type { Lock, LockMode } from "../types.js";

/** What a claim needs of the queue that it stands in. */
export interface ClaimOwner {
  readonly name: string;
  readonly resource: string;
  /** Whether it has yet to ask, because too many others are asking. */
  readonly backlogged: boolean;
  withdraw(claim: Claim): void;
  release(claim: Claim): void;
  /** Ends the holds if their lease has run out, or they were stolen. */
  verify(): void;
}

/** A claim's place in the order of its member's grants. It stands only while the claim points back to it. */
export interface Place {
  readonly claim: Claim;
  readonly number: number;
  next: Place | undefined;
}

const NOW = Promise.resolve();

function ignore(): void {}

/** A thread that was paused or blocked looks at its signal before any message can tell it, so looking checks. */
function checkingController(verify: () => void): AbortController {
  const controller = new AbortController();
  const { signal } = controller;
  for (const key of ["aborted", "reason", "throwIfAborted"]) {
    const get = (): unknown => {
      verify();
      return Reflect.get(AbortSignal.prototype, key, signal);
    };
    Object.defineProperty(signal, key, { get, configurable: true });
  }
  return controller;
}

/** One call of `request`, from the queue to the end of its callback. */
export class Claim {
  previous: Claim | undefined = undefined;
  next: Claim | undefined = undefined;
  place: Place | undefined = undefined;
  /** 0 until granted, and for ever if the lock was not available. */
  fence = 0;
  /** Whether it is waiting or holding. */
  live = true;
  readonly promise: Promise<unknown>;
  private resolve!: (value: unknown) => void;
  private reject!: (reason: unknown) => void;
  private wake: (() => void) | undefined = undefined;
  private controller: AbortController | undefined = undefined;

  constructor(
    readonly owner: ClaimOwner,
    readonly mode: LockMode,
    readonly ifAvailable: boolean,
    private readonly withdrawal: AbortSignal | undefined,
    private readonly callback: (lock: HeldLock | null) => unknown,
  ) {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  get signal(): AbortSignal {
    return this.control().signal;
  }

  wait(): void {
    this.defer();
    this.withdrawal?.addEventListener("abort", this);
  }

  /** Chains the callback here, in the caller's async context, for a `start` that comes from another. */
  defer(): void {
    if (this.wake) return;
    new Promise<void>((resolve) => {
      this.wake = resolve;
    }).then(() => {
      // The lock may have been lost since it was granted.
      this.verify();
      this.run();
    });
  }

  handleEvent(): void {
    this.owner.withdraw(this);
    this.fail(this.withdrawal?.reason);
  }

  grant(fence: number): void {
    this.fence = fence;
    this.withdrawal?.removeEventListener("abort", this);
  }

  /** Schedules the callback. */
  start(): void {
    if (this.wake) this.wake();
    else NOW.then(() => this.run());
  }

  /** The callback gets null. A loop of tries must let the event loop turn, or the holder could never finish. */
  refuse(): void {
    if (this.wake) this.wake();
    else realTimers.setImmediate(() => this.run());
  }

  /** Asks the callback to stop. The lock is still held until it does. */
  interrupt(reason: unknown): void {
    this.control().abort(reason);
  }

  /** For a claim that is no longer in its owner's lists. With `expected`, nobody has to handle the rejection. */
  fail(reason: unknown, expected: boolean = false): void {
    this.live = false;
    this.withdrawal?.removeEventListener("abort", this);
    if (expected) this.promise.catch(ignore);
    if (this.fence > 0) this.interrupt(reason);
    this.reject(reason);
  }

  private control(): AbortController {
    this.controller ??= checkingController(() => this.verify());
    return this.controller;
  }

  private verify(): void {
    if (this.live && this.fence > 0) this.owner.verify();
  }

  private run(): void {
    if (!this.live) return;
    try {
      this.withdrawal?.throwIfAborted();
      const { callback } = this;
      Promise.resolve(callback(this.fence > 0 ? new HeldLock(this) : null)).then(
        (value) => this.finish(this.resolve, value),
        (error) => this.finish(this.reject, error),
      );
    } catch (error) {
      this.finish(this.reject, error);
    }
  }

  /** Releasing a lost lock fails the claim, and then `settle` does nothing. */
  private finish(settle: (outcome: unknown) => void, outcome: unknown): void {
    if (this.live && this.fence > 0) this.owner.release(this);
    this.live = false;
    settle(outcome);
  }
}

/** What the callback sees. Its signal is made only if it is looked at. */
class HeldLock implements Lock {
  readonly name: string;
  readonly mode: LockMode;
  readonly fence: number;
  readonly #claim: Claim;

  constructor(claim: Claim) {
    this.name = claim.owner.name;
    this.mode = claim.mode;
    this.fence = claim.fence;
    this.#claim = claim;
  }

  get signal(): AbortSignal {
    return this.#claim.signal;
  }
}

/** Claims in order of arrival. A claim is in one list at a time, and leaves it in constant time. */
export class ClaimList {
  first: Claim | undefined = undefined;
  last: Claim | undefined = undefined;
  size = 0;
  exclusive = 0;

  add(claim: Claim): void {
    claim.previous = this.last;
    claim.next = undefined;
    if (this.last) this.last.next = claim;
    else this.first = claim;
    this.last = claim;
    this.count(claim, 1);
  }

  remove(claim: Claim): void {
    const { previous, next } = claim;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    claim.previous = claim.next = undefined;
    this.count(claim, -1);
  }

  toArray(): Claim[] {
    const claims: Claim[] = [];
    for (let claim = this.first; claim; claim = claim.next) claims.push(claim);
    return claims;
  }

  removeAll(): Claim[] {
    const claims = this.toArray();
    for (const claim of claims) this.remove(claim);
    return claims;
  }

  private count(claim: Claim, change: number): void {
    this.size += change;
    if (claim.mode === "exclusive") this.exclusive += change;
  }
}
