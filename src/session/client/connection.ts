import { CoppiceError } from "../../errors.js";
import { unpackError } from "../../packed-error.js";
import type { AcpInput } from "../../protocols/acp/inputs.js";
import { Cell, COUNTED } from "../cell.js";
import type { FloorState } from "../floor-types.js";
import type { Ask, FloorNews, MemberRoute, ToMember, ToService } from "../messages.js";
import type { MemberEvents, MemberStatus } from "../status-types.js";
import type { MemberInfo } from "../types.js";
import { AskWindow } from "./ask-window.js";
import { GrantOrder } from "./grant-order.js";
import type { Line, LineConnection } from "./line.js";
import { type TableAccess, tableAccess } from "./table-access.js";

const REPEAT_MS = 500;
/** Over NATS, how long a grant waits to hear about an earlier request. The session may be under repair. */
const ORDER_PATIENCE_MS = 250;

interface Call {
  resolve(value: unknown): void;
  reject(error: Error): void;
  /** The service thread answers it alone, so it outlasts an outage. */
  readonly local?: boolean;
}

export type NewsListener = (
  event: Exclude<FloorNews, { type: "answer" }>,
  describe: (id: number) => MemberInfo,
) => void;

/** A member's end of its route to the service thread. */
export class Connection implements LineConnection {
  entriesPerVisit = 1;
  /** Set once the member is closing, or its session has ended. */
  ending: Error | undefined = undefined;
  /** Set while NATS has been out of reach for longer than a lease. Questions then fail, where requests wait. */
  outage: Error | undefined = undefined;
  onOutage: (() => void) | undefined = undefined;
  onNews: NewsListener | undefined = undefined;
  onStatus: ((event: keyof MemberEvents, status: MemberStatus) => void) | undefined = undefined;
  /** The largest message that the last NATS server takes, in bytes. */
  maxPayload: number = Number.POSITIVE_INFINITY;
  table: TableAccess | undefined = undefined;
  /** By the tickets of their visits. */
  readonly lines = new Map<number, Line>();
  /** The lines of the locks in use, by name. */
  readonly locks = new Map<string, Line>();
  spare: Line | undefined = undefined;
  readonly order: GrantOrder = new GrantOrder(({ owner }) => this.isHeld(owner.resource));
  /** Resolves to the member's id. */
  readonly joined: Promise<number>;
  private readonly window = new AskWindow<Line>((resource) => this.isHeld(resource));
  private readonly lifetime = new AbortController();
  private readonly calls = new Map<number, Call>();
  private readonly gone: Promise<void>;
  private tickets = 0;
  private cell: Cell | undefined = undefined;
  private endGrace: (() => void) | undefined = undefined;
  private closing: Promise<void> | undefined = undefined;

  constructor(private readonly route: MemberRoute) {
    this.joined = new Promise((resolve, reject) => this.calls.set(0, { resolve, reject }));
    route.listen((batch) => {
      for (const message of batch) this.receive(message);
    });
    this.gone = route.closed.then(() =>
      this.abandon(
        new CoppiceError(
          "CLOSED",
          "the session has ended: its last member has left, or the thread that opened it is gone",
        ),
      ),
    );
  }

  get signal(): AbortSignal {
    return this.lifetime.signal;
  }

  get allLines(): Line[] {
    return [...new Set([...this.locks.values(), ...this.lines.values(), ...this.window.waiters])];
  }

  mayAsk(line: Line): boolean {
    return this.window.admits(line);
  }

  ask(line: Line, ask: Omit<Ask, "type" | "ticket" | "at" | "page">): { ticket: number; cell: Cell } {
    const ticket = ++this.tickets;
    const cell = Cell.after(this.cell);
    this.cell = cell;
    this.lines.set(ticket, line);
    cell.setWaiting(line.waiting.exclusive, line.waiting.size - line.waiting.exclusive);
    if (ask.hash !== undefined) cell.mark(COUNTED);
    this.post({ type: "ask", ticket, at: cell.at, page: cell.at === 0 ? cell.page : undefined, ...ask });
    if (ask.after === 0) this.window.count(ask.resource);
    return { ticket, cell };
  }

  end(ticket: number, notify: boolean): void {
    this.lines.delete(ticket);
    if (notify) this.post({ type: "end", ticket });
  }

  vacated(slot: number): void {
    this.post({ type: "vacated", slot });
  }

  catchUp(): void {
    this.route.drain();
  }

  /** Gives an input to the member's floor actor. */
  input(input: AcpInput): void {
    if (this.ending) throw this.ending;
    this.post({ type: "input", input });
  }

  /** Sends a message that carries the call's number, and waits for `answer`. */
  call<Answer>(message: (call: number) => ToService, local: boolean = false): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.ending || (this.outage && !local)) throw this.ending ?? this.outage;
      const call = ++this.tickets;
      this.calls.set(call, { resolve, reject, local });
      this.post(message(call));
    });
  }

  /** Asks the nearest member that has the token. Over NATS a question can be lost in a repair, so it is repeated. */
  async query(resource: string): Promise<FloorState> {
    let timer: NodeJS.Timeout | undefined;
    const question = (query: number): ToService => {
      const message: ToService = { type: "input", input: { type: "query", resource, query } };
      timer = setInterval(() => this.post(message), REPEAT_MS);
      return message;
    };
    return this.call<FloorState>(question).finally(() => clearInterval(timer));
  }

  /** Waits up to `graceMs` for holders to heed their signals, who keep their locks even so. A later call can shorten the wait. */
  close(graceMs: number): Promise<void> {
    this.closing ??= this.ending ? this.gone : this.leave();
    if (Number.isFinite(graceMs)) {
      const timer = setTimeout(() => this.endGrace?.(), graceMs);
      this.closing.then(() => clearTimeout(timer));
    }
    return this.closing;
  }

  /** A question that fails counts as a yes, since nothing should then wait for the answer. */
  private isHeld(resource: string): Promise<boolean> {
    return this.query(resource).then(
      ({ holders }) => holders.length > 0,
      () => true,
    );
  }

  private async leave(): Promise<void> {
    const reason = new CoppiceError("CLOSED", "the member was closed");
    this.ending = reason;
    for (const line of this.allLines) line.drain(reason, true);
    this.lifetime.abort(reason);
    const holds = this.allLines.flatMap((line) => line.holding.toArray().map((claim) => claim.promise));
    const left = Promise.allSettled(holds).then(() => {
      this.abandon(reason);
      this.post({ type: "close" });
    });
    const inTime = await new Promise<boolean>((resolve) => {
      this.endGrace = (): void => resolve(holds.length === 0);
      left.then(() => resolve(true));
    });
    if (inTime) return this.gone;
    // The member stays in the session for as long as a callback holds a lock, but does not keep the thread alive.
    this.failCalls(reason);
    this.route.unref();
  }

  private abandon(cause: Error): void {
    const expected = this.ending !== undefined;
    this.ending ??= cause;
    for (const line of this.allLines) line.abandon(this.ending, expected);
    this.failCalls(this.ending);
    this.lifetime.abort(this.ending);
  }

  private answer(call: number, value: unknown): void {
    this.calls.get(call)?.resolve(value);
    this.calls.delete(call);
  }

  private failCalls(error: Error): void {
    for (const [call, { reject, local }] of this.calls) {
      if (local && !this.ending) continue;
      reject(error);
      this.calls.delete(call);
    }
  }

  private setOutage(outage: Error | undefined): void {
    if (this.ending || outage === this.outage) return;
    this.outage = outage;
    if (outage) this.failCalls(outage);
    this.onOutage?.();
  }

  private post(message: ToService): void {
    this.route.post(message);
  }

  private hear(event: FloorNews, describe: (id: number) => MemberInfo): void {
    if (event.type === "answer") {
      const { state, contended, controller, holders } = event;
      this.answer(event.query, { state, contended, controller, holders: holders.map((id) => describe(id)) });
    } else this.onNews?.(event, describe);
  }

  /** Whatever calls the application back waits a microtask, behind the callback of a grant in the same batch. */
  private receive(message: ToMember): void {
    switch (message.type) {
      case "grant":
        this.lines.get(message.ticket)?.onGrant(message.fence, message.lastFence);
        break;
      case "taken":
        this.lines.get(message.ticket)?.advance();
        break;
      case "denied":
        this.lines.get(message.ticket)?.onDenied(message.reason);
        break;
      case "lost": {
        const line = this.lines.get(message.ticket);
        if (line) line.ending ??= message.reason;
        queueMicrotask(() => this.lines.get(message.ticket)?.lose(message.reason));
        break;
      }
      case "stolen":
        queueMicrotask(() => this.locks.get(message.name)?.verify());
        break;
      case "news":
        queueMicrotask(() =>
          this.hear(message.event, (id) => message.members.find((known) => known.id === id) ?? { id }),
        );
        break;
      case "snapshot":
        this.answer(message.call, message.others);
        break;
      case "joined":
        this.entriesPerVisit = message.entriesPerVisit;
        this.maxPayload = message.maxPayload ?? this.maxPayload;
        if (message.table) this.table = tableAccess(message.table);
        else this.order.patienceMs = ORDER_PATIENCE_MS;
        this.answer(0, message.id);
        break;
      case "status": {
        const { status, call, event } = message;
        this.maxPayload = status.server?.maxPayload ?? this.maxPayload;
        if (call) this.answer(call, status);
        if (event) queueMicrotask(() => this.onStatus?.(event, status));
        break;
      }
      case "outage":
        queueMicrotask(() => this.setOutage(message.error && unpackError(message.error)));
        break;
      case "ended":
        this.abandon(unpackError(message.error));
    }
  }
}
