// The sums and the one comparison that exclusion rests on when messages are late and clocks drift.
import type { Stamp } from "./messages.js";

interface Loan extends Omit<Stamp, "step"> {
  readonly deadline: number;
}

/** What a lender knows of a borrower: its clock when it was last heard, when that was, and when its loan ends. */
interface Borrower {
  readonly clock: number;
  readonly heardAt: number;
  readonly deadline: number;
}

/** A span that has surely passed on another clock by the time that `spanMs` has passed on this one. */
export function afterDrift(spanMs: number, drift: number): number {
  return (spanMs * (1 - drift)) / (1 + drift);
}

/** No loan outlasts the loan that it is made from, which at the controller ends with its authority. */
export function cappedDeadline(loan: Loan, now: number, leaseMs: number): number {
  return Math.min(loan.deadline, now + leaseMs);
}

/** A deadline on the borrower's clock. It counts from the borrower's last message, however late this one arrives. */
export function anchoredDeadline(branch: Borrower, drift: number): number {
  return branch.clock + afterDrift(branch.deadline - branch.heardAt, drift);
}

/** Whether a message is about this very loan, and not one that was since reclaimed. */
export function bearsStamp(message: Stamp, loan: Loan, step: number): boolean {
  return message.epoch === loan.epoch && message.round === loan.round && message.step === step;
}

/** The fences that a token has for one pass, by default. */
export const FENCE_RANGE = 4096;

/** The wall clock as a fence, if that leaves a token enough of them for its pass; otherwise 0. */
export function clockFence(wallMicros: number, lastFence: number, reserve: number = FENCE_RANGE): number {
  return wallMicros <= lastFence - reserve ? wallMicros : 0;
}
