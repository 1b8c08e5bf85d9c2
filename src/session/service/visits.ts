// The service thread's side of a member's visits. To the floor protocol, each is one long hold.
import type { AcpEvent, GrantEvent } from "../../protocols/acp/events.js";
import type { AcpInput } from "../../protocols/acp/inputs.js";
import { Cell, DUE, WANTED } from "../cell.js";
import { type Ask, FLOOR, LOCK, type ToMember } from "../messages.js";

/** How long a thread may go on entering once another member waits. */
const SLICE_MS = 1;
/** How long a blocked thread may leave a wanted token untouched before it is passed over, once. */
const PATIENCE_MS = 500;
/** An unused token goes home within two of these. */
const SWEEP_MS = 50;

export interface Visit {
  readonly ask: Ask;
  readonly cell: Cell;
  /** The first fence; 0 until the token arrives. */
  fence: number;
  timer: NodeJS.Timeout | undefined;
}

export interface VisitOwner {
  input(input: AcpInput): void;
  tell(message: ToMember): void;
  /** Runs a task that a timer started. */
  run(task: () => void): void;
  /** How long to wait before giving out a fence. */
  delayOf(fence: number): number;
  readonly fenceFloor: number;
}

export type VisitEvent = Extract<AcpEvent, { type: "grant" | "extended" | "wanted" | "revoking" | "lost" | "denied" }>;

export class Visits {
  readonly all = new Map<number, Visit>();
  private readonly owner: VisitOwner;
  /** Tokens that may be lying unused, with their entries at the last sweep. */
  private readonly parked = new Map<Visit, number>();
  private sweeper: NodeJS.Timeout | undefined = undefined;
  private page: Int32Array = new Int32Array(0);

  constructor(owner: VisitOwner) {
    this.owner = owner;
  }

  ask(ask: Ask): void {
    const { ticket, resource, mode, terms } = ask;
    this.page = ask.page ?? this.page;
    this.all.set(ticket, { ask, cell: new Cell(this.page, ask.at), fence: 0, timer: undefined });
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

  /** Whether a token's thread is really using it. If not, it is taken back. */
  inUse(ticket: number): boolean {
    const visit = this.all.get(ticket);
    return visit !== undefined && !(visit.fence > 0 && this.take(visit, false));
  }

  onEvent(event: VisitEvent): void {
    const { request: ticket } = event;
    const visit = this.all.get(ticket);
    if (!visit) return;
    if (event.type === "grant") this.open(visit, event);
    else if (event.type === "extended") visit.cell.extend(event.deadline);
    else if (event.type === "wanted") this.recall(visit, 0);
    else if (event.type === "revoking") {
      if (this.recall(visit, DUE)) this.owner.tell({ type: "lost", ticket, reason: event.reason });
    } else {
      visit.cell.shut();
      this.forget(visit);
      this.owner.tell({ type: event.type, ticket, reason: event.reason });
    }
  }

  private open(visit: Visit, { fence, lastFence, deadline, wanted }: GrantEvent): void {
    const { ask, cell } = visit;
    const { resource, ticket } = ask;
    if (fence <= this.owner.fenceFloor) {
      // The token was lent before this member's floor was known. Spent, it is replaced.
      this.forget(visit);
      this.owner.input({ type: "release", resource, request: ticket });
      this.owner.tell({ type: "grant", ticket, fence, lastFence });
      return;
    }
    visit.fence = fence;
    cell.open(deadline);
    const grant = (): void => this.owner.tell({ type: "grant", ticket, fence, lastFence });
    const delayMs = this.owner.delayOf(fence);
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
    this.sweeper ??= setInterval(() => this.owner.run(() => this.sweep()), SWEEP_MS);
  }

  private sweep(): void {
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
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  private take(visit: Visit, evenFresh: boolean): boolean {
    if (!visit.cell.take(evenFresh)) return false;
    this.release(visit);
    this.owner.tell({ type: "taken", ticket: visit.ask.ticket });
    return true;
  }

  private release(visit: Visit, next?: Ask): void {
    const { ask, cell, fence } = visit;
    this.forget(visit);
    cell.shut();
    const lastFence = ask.mode === "shared" ? fence : fence + Math.max(0, cell.entries - 1);
    this.owner.input({
      type: "release",
      resource: ask.resource,
      request: ask.ticket,
      lastFence: fence > 0 ? lastFence : undefined,
      next: next?.ticket,
      nextMode: next?.mode,
    });
  }

  private forget(visit: Visit): void {
    clearTimeout(visit.timer);
    this.all.delete(visit.ask.ticket);
    this.parked.delete(visit);
  }
}
