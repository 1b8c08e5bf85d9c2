// The service thread's side of a member's visits. To the floor protocol, each is one long hold.
import type { AcpEvent, GrantEvent } from "../../protocols/acp/events.js";
import type { AcpInput } from "../../protocols/acp/inputs.js";
import { Cell, DUE, WANTED } from "../cell.js";
import { type Ask, type Ending, FLOOR, LOCK } from "../messages.js";
import type { Tenancy } from "../name-table.js";
import type { TableKeeper, Tenant } from "./table-keeper.js";

/** How long a thread may go on entering once another member waits. */
const SLICE_MS = 1;
/** How long a blocked thread may leave a wanted token untouched before it is passed over, once. */
const PATIENCE_MS = 500;
/** How long a holder has to hear that its lock is taken from it. After that its thread counts as hung. */
const HEARING_MS = 1000;
/** An unused token goes home within two of these. */
const IDLE_CHECK_MS = 50;

export interface Visit {
  readonly ask: Ask;
  readonly cell: Cell;
  /** The first fence; 0 until the token arrives. */
  fence: number;
  /** The token is here, but a holder in the name table has yet to leave. */
  withheld: Withheld | undefined;
  /** Its holders have been told to stop. */
  revoked: boolean;
  timer: NodeJS.Timeout | undefined;
  /** Ends what the visit has registered with the table's keeper. */
  unregister: (() => void) | undefined;
}

/** A grant, and what has been heard of it since. */
interface Withheld {
  readonly grant: GrantEvent;
  readonly news: VisitEvent[];
}

export interface VisitOwner extends Tenant {
  readonly table: TableKeeper | undefined;
  input(input: AcpInput): void;
  /** Runs a task that a timer started. */
  run(task: () => void): void;
  /** How long to wait before giving out a fence. */
  delayOf(fence: number): number;
}

export type VisitEvent = Extract<AcpEvent, { type: "grant" | "wanted" | "revoking" | "lost" | "denied" }>;

export class Visits {
  readonly all = new Map<number, Visit>();
  /** Tokens that may be lying unused, with their entries at the last check. */
  private readonly parked = new Map<Visit, number>();
  private idleTimer: NodeJS.Timeout | undefined = undefined;
  private page: Int32Array = new Int32Array(0);

  constructor(private readonly owner: VisitOwner) {}

  ask(ask: Ask): void {
    const { ticket, resource, mode, terms } = ask;
    this.page = ask.page ?? this.page;
    this.all.set(ticket, {
      ask,
      cell: new Cell(this.page, ask.at),
      fence: 0,
      withheld: undefined,
      revoked: false,
      timer: undefined,
      unregister: undefined,
    });
    const former = this.all.get(ask.after);
    if (former?.fence && !terms && !former.ask.terms) {
      this.release(former, ask);
      return;
    }
    if (former) this.release(former);
    this.owner.input({ type: "request", resource, request: ticket, mode, parked: resource[0] !== FLOOR, ...terms });
  }

  end(ticket: number): void {
    const visit = this.all.get(ticket);
    if (visit) this.release(visit);
  }

  endAll(): void {
    for (const visit of [...this.all.values()]) this.release(visit);
  }

  /** For a process that is exiting. Returns whether nothing is held. */
  endIdle(): boolean {
    for (const visit of [...this.all.values()]) {
      visit.cell.shut();
      if (visit.cell.holders === 0) this.release(visit);
    }
    return this.all.size === 0;
  }

  /** Whether a token's thread is really using it. If not, it is taken back. */
  inUse(ticket: number): boolean {
    const visit = this.all.get(ticket);
    return visit !== undefined && !(visit.fence > 0 && !visit.withheld && this.take(visit, false));
  }

  /** The member's one lease covers all its tokens. */
  extend(deadline: number): void {
    for (const { cell, fence } of this.all.values()) if (fence > 0) cell.extend(deadline);
  }

  onEvent(event: VisitEvent): void {
    const { request: ticket } = event;
    const visit = this.all.get(ticket);
    if (!visit) return;
    if (event.type === "grant") this.onGrant(visit, event);
    else if (event.type === "lost" || event.type === "denied") {
      visit.cell.shut();
      this.forget(visit);
      this.owner.tell({ type: event.type, ticket, reason: event.reason });
    } else if (visit.withheld) {
      // It has had nothing to be stolen yet, so it asks again. A thief has, since the last thief must win.
      if (event.type === "revoking" && !visit.ask.terms?.steal) this.refuse(visit, "lost", event.reason);
      else visit.withheld.news.push(event);
    } else if (visit.revoked) return;
    else if (event.type === "wanted") this.recall(visit, 0);
    else if (this.recall(visit, DUE)) {
      visit.revoked = true;
      this.owner.tell({ type: "lost", ticket, reason: event.reason });
      this.after(visit, HEARING_MS, () => this.release(visit, undefined, true));
    }
  }

  private onGrant(visit: Visit, grant: GrantEvent): void {
    const { resource, ticket, hash } = visit.ask;
    const { fence, lastFence } = grant;
    if (fence <= this.owner.fenceFloor) {
      // The token was lent before this member's floor was known. Spent, it is replaced.
      this.forget(visit);
      this.owner.input({ type: "release", resource, request: ticket });
      this.owner.tell({ type: "grant", ticket, fence, lastFence });
      return;
    }
    visit.fence = fence;
    if (hash === undefined) this.open(visit, grant, fence);
    else this.passTable(visit, { grant, news: [] });
  }

  /** Opens a visit unless the name table has a holder in its way. */
  private passTable(visit: Visit, withheld: Withheld): void {
    const { ask, cell } = visit;
    const { owner } = this;
    const [table, hash, name] = [owner.table as TableKeeper, ask.hash as number, ask.resource.slice(2)];
    const holder = table.names.find(name, hash);
    visit.unregister?.();
    visit.withheld = visit.unregister = undefined;
    if (holder && (holder.mode === "exclusive" || ask.mode === "exclusive")) {
      if (ask.terms?.ifAvailable) this.refuse(visit, "denied", "unavailable");
      else this.withhold(visit, withheld, holder);
      return;
    }
    clearTimeout(visit.timer);
    const fences = table.fencesOf(owner);
    if (fences.isSpent(hash)) {
      this.refuse(visit, "denied", "limit");
      return;
    }
    let { fence } = withheld.grant;
    if (ask.mode === "shared") {
      fence = table.readersFence(name) ?? holder?.fence ?? 0;
      if (fence <= owner.fenceFloor) fence = fences.draw(hash);
      visit.unregister = table.addReader(name, cell, fence);
    }
    this.open(visit, withheld.grant, fence);
    for (const event of withheld.news) this.onEvent(event);
  }

  private withhold(visit: Visit, withheld: Withheld, holder: Tenancy): void {
    const table = this.owner.table as TableKeeper;
    const stealing = visit.ask.terms?.steal === true;
    const retry = (): void => this.passTable(visit, withheld);
    if (!table.names.await(holder, stealing)) {
      retry();
      return;
    }
    visit.withheld = withheld;
    visit.unregister = table.watch(holder.slot, retry);
    if (!stealing || visit.timer) return;
    table.memberOf(holder).tell({ type: "stolen", name: holder.name });
    this.after(visit, HEARING_MS, () => {
      table.names.oust(holder.slot);
      retry();
    });
  }

  private refuse(visit: Visit, type: "denied" | "lost", reason: Ending): void {
    this.release(visit);
    this.owner.tell({ type, ticket: visit.ask.ticket, reason });
  }

  /** `fence` is what the thread is told, which for readers of a name in the table is not the token's. */
  private open(visit: Visit, { lastFence, deadline, wanted }: GrantEvent, fence: number): void {
    const { resource, ticket } = visit.ask;
    visit.cell.open(deadline);
    const grant = (): void => this.owner.tell({ type: "grant", ticket, fence, lastFence });
    const delayMs = this.owner.delayOf(visit.fence);
    if (delayMs > 0) setTimeout(() => this.owner.run(grant), delayMs);
    else grant();
    if (wanted) this.recall(visit, 0);
    else if (resource[0] === LOCK) this.park(visit);
  }

  /** Returns whether the token is still at its thread. */
  private recall(visit: Visit, flags: number): boolean {
    visit.cell.mark(WANTED | flags);
    if (this.take(visit, false)) return false;
    this.after(visit, SLICE_MS, () => {
      visit.cell.mark(DUE);
      if (this.take(visit, false) || visit.ask.insists || !visit.cell.fresh) return;
      this.after(visit, PATIENCE_MS, () => visit.cell.fresh && this.take(visit, true));
    });
    return true;
  }

  private after(visit: Visit, delayMs: number, task: () => void): void {
    clearTimeout(visit.timer);
    visit.timer = setTimeout(() => this.owner.run(task), delayMs);
  }

  private park(visit: Visit): void {
    this.parked.set(visit, -1);
    this.idleTimer ??= setInterval(() => this.owner.run(() => this.returnIdleTokens()), IDLE_CHECK_MS);
  }

  private returnIdleTokens(): void {
    for (const [visit, seen] of this.parked) {
      const { cell } = visit;
      if (cell.entries !== seen) this.parked.set(visit, cell.entries);
      else {
        this.parked.delete(visit);
        cell.mark(DUE);
        this.take(visit, false);
      }
    }
    if (this.parked.size > 0) return;
    clearInterval(this.idleTimer);
    this.idleTimer = undefined;
  }

  private take(visit: Visit, evenFresh: boolean): boolean {
    if (!visit.cell.take(evenFresh)) return false;
    this.release(visit);
    this.owner.tell({ type: "taken", ticket: visit.ask.ticket });
    return true;
  }

  /** With `forced`, the thread may be inside, and how many fences it has used is not known. */
  private release(visit: Visit, next?: Ask, forced: boolean = false): void {
    const { ask, cell, fence } = visit;
    cell.shut();
    this.forget(visit);
    const lastFence = ask.mode === "shared" ? fence : fence + Math.max(0, cell.entries - 1);
    this.owner.input({
      type: "release",
      resource: ask.resource,
      request: ask.ticket,
      lastFence: fence > 0 && !forced ? lastFence : undefined,
      next: next?.ticket,
      nextMode: next?.mode,
    });
  }

  private forget(visit: Visit): void {
    clearTimeout(visit.timer);
    visit.unregister?.();
    if (visit.cell.uncount()) this.owner.table?.names.countVisit(visit.ask.hash as number, -1);
    this.all.delete(visit.ask.ticket);
    this.parked.delete(visit);
  }
}
