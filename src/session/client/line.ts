import { clockFence } from "../../protocols/acp/lease-rules.js";
import { type Cell, DUE, LEASED, WANTED } from "../cell.js";
import { wallMicros } from "../clock.js";
import { type Ask, type Ending, LOCK, resourceOf, type Terms } from "../messages.js";
import { hashOf, MAX_TABLE_NAME, NO_SLOT } from "../name-table.js";
import type { LockMode } from "../types.js";
import { type Claim, ClaimList, type ClaimOwner } from "./claim.js";
import { denialError, lossError } from "./endings.js";
import type { GrantOrder } from "./grant-order.js";
import type { TableAccess } from "./table-access.js";

const DRAWN_AHEAD = 8;
const DRAWN_AHEAD_BIG = BigInt(DRAWN_AHEAD);

/** What a line needs of its member's connection. */
export interface LineConnection {
  readonly entriesPerVisit: number;
  /** Only an embedded session has one. */
  readonly table: TableAccess | undefined;
  readonly order: GrantOrder;
  /** The last line to fall idle stays at home, since its name is the likeliest to be asked for next. */
  spare: Line | undefined;
  /** Whether the line may ask now. If not, it is advanced once it may. */
  mayAsk(line: Line): boolean;
  /** Sends the request for a visit, and routes the answers to `line`. */
  ask(line: Line, ask: Omit<Ask, "type" | "ticket" | "at" | "page">): { ticket: number; cell: Cell };
  /** Stops routing. With `notify`, the service thread is told that the visit is over. */
  end(ticket: number, notify: boolean): void;
  /** Tells the service thread that a slot it waits for is free. */
  vacated(slot: number): void;
  /** Hands to their lines the losses that the service thread has announced so far. */
  catchUp(): void;
}

/**
 * A member's requests for one name, first come, first served. It takes a slot in the name table if it can. Otherwise it
 * asks the service thread for one visit of the token at a time, and while the token is here it grants without a message.
 */
export class Line implements ClaimOwner {
  readonly waiting = new ClaimList();
  readonly holding = new ClaimList();
  /** The visit asked for or under way; 0 if there is none. */
  ticket = 0;
  backlogged = false;
  /** Why the visit is over, from the moment that the service thread's word of it arrives. */
  ending: Ending | undefined = undefined;
  /** Where a line is kept for the next request of its name. Without one it serves a single claim. */
  private readonly home: Map<string, Line> | undefined;
  /** Set if the name is one that the table serves. */
  private readonly table: TableAccess | undefined;
  private readonly hash: number;
  /** A line has a slot only while it has holders, and never together with a visit. */
  private slot = NO_SLOT;
  private cell: Cell | undefined = undefined;
  private mode: LockMode = "exclusive";
  /** Whether the visit was asked for only if available. */
  private tentative = false;
  /** The fence of the latest entry. */
  private fence = 0;
  /** The visit's next fence, which is 0 until the token arrives, and its last. */
  private nextFence = 0;
  private lastFence = 0;
  private overtakes = 0;
  private lingering = false;

  constructor(
    private readonly connection: LineConnection,
    readonly kind: string,
    readonly name: string,
    home?: Map<string, Line>,
    private readonly terms?: Terms,
  ) {
    this.home = home;
    this.table = kind === LOCK && name.length <= MAX_TABLE_NAME ? connection.table : undefined;
    this.hash = this.table ? hashOf(name) : 0;
    home?.set(name, this);
  }

  get resource(): string {
    return resourceOf(this.kind, this.name);
  }

  add(claim: Claim): Promise<unknown> {
    if (this.waiting.size === 0 && this.enter(claim.mode, 1)) {
      this.admit(claim);
      if (claim.mode === "shared") this.showCounts();
    } else if (claim.ifAvailable && this.holding.size > 0) {
      claim.refuse();
    } else {
      if (this.mayBeFree(claim.mode)) this.connection.order.keepPlace(claim);
      this.waiting.add(claim);
      claim.wait();
      this.advance();
    }
    return claim.promise;
  }

  withdraw(claim: Claim): void {
    this.dequeue(claim);
    this.advance();
  }

  release(claim: Claim): void {
    const { cell } = this;
    const word = cell ? cell.leave() : 0;
    if (!this.stillHolds(word)) return;
    this.holding.remove(claim);
    if (!cell && this.holding.size === 0) this.vacate();
    if (!cell || this.waiting.size > 0 || word & DUE || !this.home) this.advance();
    else if (word & WANTED) this.linger();
    // With no other visit counted, the next request is better served by the table.
    else if (this.table?.names.visitsOf(this.hash) === 1) this.advance();
  }

  verify(): void {
    if (this.holding.size > 0) this.stillHolds(this.cell?.word ?? 0);
  }

  /** No later request enters in this turn, so each goes behind a thief that has just asked. */
  endTurn(): void {
    if (this.slot !== NO_SLOT) this.table?.names.barReaders(this.slot);
    else if (this.nextFence > 0) this.cell?.mark(WANTED | DUE);
  }

  onGrant(fence: number, lastFence: number): void {
    this.nextFence = fence;
    this.lastFence = lastFence;
    this.overtakes = 0;
    this.advance();
  }

  onDenied(reason: Ending): void {
    this.refuseFirst(reason);
    this.forget(false);
    this.advance();
  }

  /** Holders are told before the lock moves on. Signal listeners run at once, and may make requests of their own. */
  lose(reason: Ending): void {
    const { ticket, slot, cell } = this;
    const holders = this.holding.removeAll();
    this.slot = NO_SLOT;
    this.cell = undefined;
    this.forget(false);
    for (const claim of holders) claim.fail(lossError(this.resource, this.name, reason));
    if (slot !== NO_SLOT) this.vacate(slot);
    else {
      this.uncount(cell);
      this.connection.end(ticket, true);
    }
    this.advance();
  }

  /** Gives the lock up once the holders are done, and fails everyone else. */
  drain(reason: Error, expected: boolean): void {
    for (const claim of this.dequeueAll()) claim.fail(reason, expected);
    for (const claim of this.holding.toArray()) claim.interrupt(reason);
    this.advance();
  }

  abandon(reason: Error, expected: boolean): void {
    for (const claim of [...this.dequeueAll(), ...this.holding.removeAll()]) claim.fail(reason, expected);
    this.forget(false);
  }

  /** Grants what it can. If nobody holds after that, the visit must suit the first in the queue, or end. */
  advance(): void {
    const { waiting } = this;
    this.admitFirst();
    while (this.holding.size > 0 && waiting.first?.ifAvailable) this.refuseFirst("unavailable");
    if (this.holding.size === 0) {
      const { first } = waiting;
      const suits =
        this.ticket > 0 && this.nextFence === 0 && first?.mode === this.mode && first.ifAvailable === this.tentative;
      if (!first) this.retire();
      else if (!suits && (this.ticket > 0 || this.terms?.steal || this.connection.mayAsk(this))) this.ask(first);
    }
    this.showCounts();
  }

  /** Whether a request that could not enter may yet find, by asking, that it need not wait. */
  private mayBeFree(mode: LockMode): boolean {
    const { waiting } = this;
    if (this.kind !== LOCK || this.holding.size > 0) return false;
    if (waiting.size > 0) return mode === "shared" && waiting.exclusive === 0 && waiting.last?.place !== undefined;
    return !this.table?.names.seemsHeld(this.hash, mode);
  }

  /** `word` is the cell's. If the lock is gone, the holders lose it now. */
  private stillHolds(word: number): boolean {
    const { cell } = this;
    if (cell ? cell.isValid(word) : !this.table?.names.isStolen(this.slot)) return true;
    if (cell) this.connection.catchUp();
    if (this.holding.size > 0) this.lose(cell ? (this.ending ?? "paused") : "stolen");
    return false;
  }

  private enter(mode: LockMode, count: number): boolean {
    const { cell, table } = this;
    if (!cell) {
      if (!table || !this.home) return false;
      if (this.slot === NO_SLOT) return this.takeSlot(table, mode);
      return mode === "shared" && table.names.admitsReaders(this.slot);
    }
    if (this.nextFence === 0 || mode !== this.mode) return false;
    if (mode === "shared") {
      this.fence = this.nextFence;
      return cell.enter(count, false);
    }
    if (this.holding.size > 0 || this.nextFence > this.lastFence) return false;
    if (cell.word & WANTED) this.overtakes++;
    const fence = table ? this.drawInVisit(table, cell.entries) : this.fenceIn(cell);
    if (fence === 0 || !cell.enter(1, this.overtakes <= this.connection.entriesPerVisit)) return false;
    this.fence = fence;
    if (!table && fence > this.nextFence) {
      cell.skip(fence - this.nextFence);
      this.nextFence = fence;
    }
    this.nextFence++;
    return true;
  }

  /** Over NATS fences keep up with the wall clock, after the first, which watchers have been shown. */
  private fenceIn({ word, entries }: Cell): number {
    if ((word & LEASED) === 0 || entries === 0) return this.nextFence;
    return Math.max(this.nextFence, clockFence(wallMicros(), this.lastFence));
  }

  /** While the token is here nobody else draws for the name, so fences can be drawn ahead. */
  private drawInVisit({ fences }: TableAccess, entries: number): number {
    const drawn = entries % DRAWN_AHEAD > 0 && this.fence < Number.MAX_SAFE_INTEGER;
    return drawn ? this.fence + 1 : fences.draw(this.hash, DRAWN_AHEAD_BIG);
  }

  private takeSlot({ names, fences, tenant }: TableAccess, mode: LockMode): boolean {
    const slot = names.reserve(this.name, this.hash, tenant);
    if (slot === NO_SLOT) return false;
    this.fence = fences.draw(this.hash);
    if (this.fence === 0) names.vacate(slot);
    else if (names.confirm(slot, tenant, mode, this.fence)) this.slot = slot;
    this.mode = mode;
    return this.slot !== NO_SLOT;
  }

  private vacate(slot: number = this.slot): void {
    if (slot === this.slot) this.slot = NO_SLOT;
    if (this.table?.names.vacate(slot)) this.connection.vacated(slot);
  }

  private showCounts(): void {
    const { exclusive, size } = this.waiting;
    if (this.slot !== NO_SLOT) this.table?.names.setCounts(this.slot, this.holding.size, exclusive, size - exclusive);
    else this.cell?.setWaiting(exclusive, size - exclusive);
  }

  private dequeue(claim: Claim): void {
    this.waiting.remove(claim);
    this.connection.order.givePlaceUp(claim);
  }

  private dequeueAll(): Claim[] {
    const claims = this.waiting.toArray();
    for (const claim of claims) this.dequeue(claim);
    return claims;
  }

  private refuseFirst(reason: Ending): void {
    const claim = this.waiting.first as Claim;
    this.dequeue(claim);
    if (reason === "unavailable") claim.refuse();
    else claim.fail(denialError(this.resource, this.name, reason));
  }

  private admit(claim: Claim): void {
    this.holding.add(claim);
    claim.grant(this.fence);
    if (this.kind === LOCK) this.connection.order.start(claim, this.table?.fences.delayOf(this.fence) ?? 0);
    else claim.start();
  }

  /** Grants the first in the queue, with all the readers that directly follow a reader. */
  private admitFirst(): void {
    const { first } = this.waiting;
    if (!first || (this.cell && this.nextFence === 0)) return;
    if ((this.cell || this.slot !== NO_SLOT) && first.mode !== this.mode) return;
    let count = 1;
    if (first.mode === "shared") for (let claim = first.next; claim?.mode === "shared"; claim = claim.next) count++;
    if (!this.enter(first.mode, count)) return;
    while (count-- > 0) {
      const claim = this.waiting.first as Claim;
      this.waiting.remove(claim);
      this.admit(claim);
    }
  }

  private ask({ mode, ifAvailable }: Claim): void {
    const { resource, name, table, ticket: after } = this;
    const terms = ifAvailable ? { ...this.terms, ifAvailable } : this.terms;
    const insists = this.nextFence > 0 && this.cell?.entries === 0;
    // Before the last visit is taken off the count, so that nobody slips into the table between the two.
    table?.names.countVisit(this.hash, 1);
    this.forget(false);
    const long = resource.length > name.length ? undefined : name;
    const ask = { resource, name: long, hash: table && this.hash, mode, terms, after, insists };
    ({ ticket: this.ticket, cell: this.cell } = this.connection.ask(this, ask));
    this.mode = mode;
    this.tentative = ifAvailable;
  }

  private retire(): void {
    const { connection } = this;
    this.forget(true);
    if (!this.home || connection.spare === this) return;
    connection.spare?.leaveHome();
    connection.spare = this;
  }

  private leaveHome(): void {
    const unused = this.ticket === 0 && this.holding.size + this.waiting.size === 0;
    if (unused && this.home?.get(this.name) === this) this.home.delete(this.name);
  }

  private forget(notify: boolean): void {
    if (this.ticket === 0) return;
    this.uncount(this.cell);
    this.connection.end(this.ticket, notify);
    this.ticket = this.nextFence = 0;
    this.cell = this.ending = undefined;
  }

  private uncount(cell: Cell | undefined): void {
    if (cell?.uncount()) this.table?.names.countVisit(this.hash, -1);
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
