import { type Cell, DUE, WANTED } from "../cell.js";
import type { Ask, Ending, Terms } from "../messages.js";
import type { LockMode } from "../types.js";
import { type Claim, ClaimList, type ClaimOwner } from "./claim.js";
import { denialError, lossError } from "./endings.js";

/** What a line needs of its member's connection. */
export interface LineConnection {
  readonly entriesPerVisit: number;
  /** Sends the request for a visit, and routes the answers to `line`. */
  ask(line: Line, ask: Omit<Ask, "type" | "ticket" | "at" | "page">): { ticket: number; cell: Cell };
  /** Stops routing. With `notify`, the service thread is told that the visit is over. */
  end(ticket: number, notify: boolean): void;
}

/** A loop of writers lets the event loop turn when its fences run out. Readers use none, so they are counted. */
const READS_PER_TURN = 4096;

/**
 * A member's requests for one name, first come, first served. It asks the service thread for one visit of the token
 * at a time, and while the token is here it grants without a message.
 */
export class Line implements ClaimOwner {
  readonly name: string;
  readonly resource: string;
  readonly waiting = new ClaimList();
  readonly holding = new ClaimList();
  /** The visit asked for or under way; 0 if there is none. */
  ticket = 0;
  private readonly connection: LineConnection;
  /** Where a line is kept for the next request of its name. Without one it serves a single claim. */
  private readonly home: Map<string, Line> | undefined;
  private readonly terms: Terms | undefined;
  private cell: Cell | undefined = undefined;
  private mode: LockMode = "exclusive";
  /** Whether the visit was asked for only if available. */
  private tentative = false;
  /** The visit's next fence, which is 0 until the token arrives, and its last. */
  private fence = 0;
  private lastFence = 0;
  private overtakes = 0;
  private lingering = false;

  constructor(connection: LineConnection, resource: string, name: string, home?: Map<string, Line>, terms?: Terms) {
    this.connection = connection;
    this.resource = resource;
    this.name = name;
    this.home = home;
    this.terms = terms;
    home?.set(name, this);
  }

  add(claim: Claim): Promise<unknown> {
    if (this.waiting.size === 0 && this.enter(claim.mode, 1)) {
      this.admit(claim);
    } else if (claim.ifAvailable && this.holding.size > 0) {
      claim.answer(0);
    } else {
      this.waiting.add(claim);
      claim.wait();
      this.advance();
    }
    return claim.promise;
  }

  withdraw(claim: Claim): void {
    this.waiting.remove(claim);
    this.advance();
  }

  release(claim: Claim): void {
    const cell = this.cell as Cell;
    const word = cell.leave();
    if (!cell.isValid(word)) {
      this.lose("expired");
      return;
    }
    this.holding.remove(claim);
    if (this.waiting.size > 0 || word & DUE || !this.home) this.advance();
    else if (word & WANTED) this.linger();
  }

  verify(): void {
    if (this.cell && !this.cell.isValid(this.cell.word)) this.lose("expired");
  }

  /** No later request enters in this visit, so each goes behind a thief that has just asked. */
  endTurn(): void {
    if (this.fence > 0) this.cell?.mark(WANTED | DUE);
  }

  onGrant(fence: number, lastFence: number): void {
    this.fence = fence;
    this.lastFence = lastFence;
    this.overtakes = 0;
    this.advance();
  }

  onDenied(reason: Ending): void {
    this.refuseFirst(reason);
    this.forget(false);
    this.advance();
  }

  /** Holders are told before the token moves on. Signal listeners run at once, and may make requests of their own. */
  lose(reason: Ending): void {
    const { ticket } = this;
    const holders = this.holding.removeAll();
    this.forget(false);
    for (const claim of holders) claim.fail(lossError(this.resource, this.name, reason));
    this.connection.end(ticket, true);
    this.advance();
  }

  /** Gives the token back once the holders are done, and fails everyone else. */
  drain(reason: Error, expected: boolean): void {
    for (const claim of this.waiting.removeAll()) claim.fail(reason, expected);
    for (const claim of this.holding.toArray()) claim.interrupt(reason);
    this.advance();
  }

  abandon(reason: Error, expected: boolean): void {
    for (const claim of [...this.waiting.removeAll(), ...this.holding.removeAll()]) claim.fail(reason, expected);
    this.forget(false);
  }

  private enter(mode: LockMode, count: number): boolean {
    if (this.fence === 0 || mode !== this.mode) return false;
    const cell = this.cell as Cell;
    if (mode === "shared") return cell.enter(count, false);
    if (this.holding.size > 0 || this.fence > this.lastFence) return false;
    if (cell.word & WANTED) this.overtakes++;
    return cell.enter(1, this.overtakes <= this.connection.entriesPerVisit);
  }

  private refuseFirst(reason: Ending): void {
    const claim = this.waiting.first as Claim;
    this.waiting.remove(claim);
    if (reason === "unavailable") claim.answer(0);
    else claim.fail(denialError(this.resource, this.name, reason));
  }

  private admit(claim: Claim): void {
    this.holding.add(claim);
    if (this.mode === "exclusive") claim.answer(this.fence++);
    else claim.answer(this.fence, (this.cell as Cell).entries % READS_PER_TURN === 0);
  }

  /** Grants the first in the queue, with all the readers that directly follow a reader. */
  private admitFirst(): void {
    const { first } = this.waiting;
    if (!first || this.fence === 0 || first.mode !== this.mode) return;
    let count = 1;
    if (first.mode === "shared") for (let claim = first.next; claim?.mode === "shared"; claim = claim.next) count++;
    if (!this.enter(first.mode, count)) return;
    while (count-- > 0) {
      const claim = this.waiting.first as Claim;
      this.waiting.remove(claim);
      this.admit(claim);
    }
  }

  /** Grants what it can. If nobody holds after that, the visit must suit the first in the queue, or end. */
  advance(): void {
    const { waiting } = this;
    this.admitFirst();
    while (this.holding.size > 0 && waiting.first?.ifAvailable) this.refuseFirst("unavailable");
    if (this.holding.size === 0) {
      const { first } = waiting;
      const suits =
        this.ticket > 0 && this.fence === 0 && first?.mode === this.mode && first.ifAvailable === this.tentative;
      if (!first) this.retire();
      else if (!suits) this.ask(first);
    }
    this.cell?.setWaiting(waiting.exclusive, waiting.size - waiting.exclusive);
  }

  private ask({ mode, ifAvailable }: Claim): void {
    const { resource, name, ticket: after } = this;
    const terms = ifAvailable ? { ...this.terms, ifAvailable } : this.terms;
    const insists = this.fence > 0 && this.cell?.entries === 0;
    this.forget(false);
    const ask = { resource, name: resource.length > name.length ? undefined : name, mode, terms, after, insists };
    ({ ticket: this.ticket, cell: this.cell } = this.connection.ask(this, ask));
    this.mode = mode;
    this.tentative = ifAvailable;
  }

  private retire(): void {
    this.forget(true);
    if (this.home?.get(this.name) === this) this.home.delete(this.name);
  }

  private forget(notify: boolean): void {
    if (this.ticket > 0) this.connection.end(this.ticket, notify);
    this.ticket = this.fence = 0;
    this.cell = undefined;
  }

  /** A caller that asks again as soon as its promise settles keeps the token; any other gives it up within the tick. */
  private linger(): void {
    if (this.lingering) return;
    this.lingering = true;
    process.nextTick(() => {
      this.lingering = false;
      this.advance();
    });
  }
}
