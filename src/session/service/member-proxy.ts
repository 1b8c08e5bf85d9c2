import { packError } from "../../packed-error.js";
import type { AcpInput } from "../../protocols/acp/inputs.js";
import type { MemberTypes } from "../../protocols/membership/member.js";
import type { FloorNews, ServiceRoute, ToMember, ToService } from "../messages.js";
import type { MemberStatus } from "../status-types.js";
import type { LockSnapshot, MemberInfo } from "../types.js";
import type { Host } from "./host.js";
import type { TableKeeper } from "./table-keeper.js";
import { type VisitOwner, Visits } from "./visits.js";

/** What a proxy needs of its session. */
export interface ProxySession {
  readonly host: Host;
  readonly table: TableKeeper | undefined;
  /** Proxies with messages to send once the actors are idle. */
  readonly unsent: Set<MemberProxy>;
  describe(id: number): MemberInfo;
  delayOf(fence: number): number;
  snapshot(asker: number): Promise<LockSnapshot>;
  status(): MemberStatus;
  dismiss(proxy: MemberProxy): void;
}

function mentioned(event: FloorNews): number[] {
  if (event.type === "update") return [...event.held, ...event.pending].map(({ member }) => member);
  if (event.type === "answer") return [...event.holders];
  if ("from" in event) return [event.from];
  return "member" in event ? [event.member] : [];
}

/** Stands between a member's route and its actor. */
export class MemberProxy implements VisitOwner {
  readonly visits: Visits = new Visits(this);
  /** Whether the application is still there: it has neither closed the member nor died. */
  present = true;
  private outbox: ToMember[] = [];

  constructor(
    private readonly session: ProxySession,
    readonly id: number,
    private readonly route: ServiceRoute,
    readonly fenceFloor: number,
  ) {
    route.listen((message) => this.receive(message));
    route.closed.then(() => this.receive({ type: "close" }));
  }

  get table(): TableKeeper | undefined {
    return this.session.table;
  }

  input(input: AcpInput): void {
    this.session.host.input(this.id, input);
  }

  run(task: () => void): void {
    this.session.host.run(task);
  }

  delayOf(fence: number): number {
    return this.session.delayOf(fence);
  }

  tell(message: ToMember): void {
    this.outbox.push(message);
    this.session.unsent.add(this);
  }

  flush(): void {
    if (this.outbox.length > 0) this.route.post(this.outbox);
    this.outbox = [];
  }

  /** Handles all that the thread has sent so far. */
  catchUp(): void {
    this.route.drain();
  }

  /** The application has closed the member, or is gone. */
  leave(): void {
    this.present = false;
    this.visits.endAll();
    this.table?.discharge(this);
    this.session.dismiss(this);
  }

  hangUp(error?: unknown): void {
    if (error !== undefined) this.tell({ type: "ended", error: packError(error) });
    this.flush();
    this.route.close();
  }

  onEvent(event: MemberTypes["event"]): void {
    switch (event.type) {
      case "lease":
        this.visits.extend(event.deadline);
        break;
      case "grant":
      case "wanted":
      case "revoking":
      case "lost":
      case "denied":
        this.visits.onEvent(event);
        break;
      case "admission":
      case "ballot":
      case "controller":
      case "cast":
      case "command":
      case "missed":
      case "update":
      case "answer":
        this.tell({ type: "news", event, members: mentioned(event).map((id) => this.session.describe(id)) });
    }
  }

  private receive(message: ToService): void {
    this.run(() => {
      if (!this.present) return;
      if (message.type === "ask") this.visits.ask(message);
      else if (message.type === "end") this.visits.end(message.ticket);
      else if (message.type === "vacated") this.table?.onVacated(message.slot);
      else if (message.type === "input") this.input(message.input);
      else if (message.type === "snapshot") this.sendSnapshot(message.call);
      else if (message.type === "status") this.tell({ ...message, status: this.session.status() });
      else this.leave();
    });
  }

  private async sendSnapshot(call: number): Promise<void> {
    const others = await this.session.snapshot(this.id);
    this.run(() => this.tell({ type: "snapshot", call, others }));
  }
}
