// The standard grants a request for a free name as it is made. Here one may first have to ask, so it keeps a place in
// this queue, and callbacks that were granted after it wait until it is granted too, or is known to be blocked.
import { realTimers } from "../clock.js";
import type { Claim, Place } from "./claim.js";

/** A loop of requests that never wait would otherwise never let the event loop turn. */
const GRANTS_PER_TURN = 4096;

export class GrantOrder {
  /** How long a grant waits for an earlier request's answer. */
  patienceMs: number = Number.POSITIVE_INFINITY;
  private first: Place | undefined = undefined;
  private last: Place | undefined = undefined;
  private places = 0;
  /** The highest number of a place that was granted. */
  private lastGranted = 0;
  /** The last place that was asked about. */
  private probed: Place | undefined = undefined;
  private timer: NodeJS.Timeout | undefined = undefined;
  private paused = false;
  private grantsLeft = GRANTS_PER_TURN;

  /** `isHeld` asks the session whether anyone holds a claim's name. */
  constructor(private readonly isHeld: (claim: Claim) => Promise<boolean>) {}

  keepPlace(claim: Claim): void {
    const place: Place = { claim, number: ++this.places, next: undefined };
    claim.place = place;
    if (this.last) this.last.next = place;
    else this.first = place;
    this.last = place;
  }

  /** For a claim that must wait, or is over. */
  givePlaceUp(claim: Claim): void {
    if (!claim.place) return;
    claim.place = undefined;
    this.advance();
  }

  /** Starts a granted claim's callback in its turn, and no sooner than `delayMs` from now. */
  start(claim: Claim, delayMs: number): void {
    if (delayMs > 0 || --this.grantsLeft === 0) this.pause(delayMs);
    if (!this.first && !this.paused) {
      claim.start();
      return;
    }
    claim.defer();
    if (!claim.place) this.keepPlace(claim);
    this.lastGranted = Math.max(this.lastGranted, (claim.place as Place).number);
    this.advance();
  }

  private pause(forMs: number): void {
    this.grantsLeft = GRANTS_PER_TURN;
    if (this.paused) return;
    this.paused = true;
    const resume = (): void => {
      this.paused = false;
      this.advance();
    };
    if (forMs > 0) realTimers.setTimeout(resume, forMs);
    else realTimers.setImmediate(resume);
  }

  private advance(): void {
    if (this.paused) return;
    for (let place = this.first; place; place = this.first) {
      const { claim } = place;
      if (claim.place === place) {
        if (claim.fence === 0) break;
        claim.place = undefined;
        claim.start();
      }
      this.first = place.next;
      if (this.probed === place) this.probed = undefined;
    }
    if (!this.first) this.last = undefined;
    if (this.first && this.first.number < this.lastGranted) this.hasten(this.first);
    else if (this.timer) {
      realTimers.clearTimeout(this.timer);
      this.timer = undefined;
    }
  }

  /** A blocked request gets no answer, so the session is asked about those that hold a grant up. */
  private hasten(first: Place): void {
    const { lastGranted } = this;
    let place = this.probed ? this.probed.next : first;
    for (; place && place.number < lastGranted && !place.claim.owner.backlogged; place = place.next) {
      this.probed = place;
      this.probe(place);
    }
    if (this.timer || this.patienceMs === Number.POSITIVE_INFINITY) return;
    this.timer = realTimers.setTimeout(() => this.passOver(lastGranted), this.patienceMs);
  }

  private async probe(place: Place): Promise<void> {
    const { claim } = place;
    const undecided = (): boolean => claim.place === place && claim.fence === 0;
    while (undecided()) if ((await this.isHeld(claim)) && undecided()) this.givePlaceUp(claim);
  }

  private passOver(upTo: number): void {
    this.timer = undefined;
    for (let place = this.first; place && place.number < upTo; place = place.next) {
      if (place.claim.fence === 0) place.claim.place = undefined;
    }
    this.advance();
  }
}
