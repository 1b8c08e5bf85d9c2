import { randomInt } from "node:crypto";
import { CoppiceError } from "../../errors.js";
import { packError } from "../../packed-error.js";
import type { AcpState, DropReason } from "../../protocols/acp/state.js";
import { type MemberConfig, type MemberTypes, member, memberConfig } from "../../protocols/membership/member.js";
import type { AuthorityRecord, TreeRecord } from "../../protocols/membership/records.js";
import { seatOf } from "../../protocols/membership/tree.js";
import { timeAsleepMs, wallMicros } from "../clock.js";
import type { ServiceRoute, Settings, ToMember } from "../messages.js";
import type { MemberEvents, MemberStatus } from "../status-types.js";
import type { LockSnapshot, MemberInfo, MemberOptions } from "../types.js";
import { Host, type HostOwner } from "./host.js";
import { LockSurvey, type SurveyMessage } from "./lock-survey.js";
import { MemberProxy, type ProxySession } from "./member-proxy.js";
import { DIRECTORY, embeddedNetwork, type Inbox, type Network } from "./network.js";
import { TableKeeper } from "./table-keeper.js";

/** Long enough for a cluster to elect a leader for the directory. */
const JOIN_LIMIT_MS = 20_000;
/** A process that cannot reach the directory goes anyway, and the others find it missing. */
const LEAVE_LIMIT_MS = 2000;

type Drops = Readonly<Record<DropReason, number>>;

function addDrops(totals: Drops, state: AcpState | undefined): Drops {
  const sum = { ...totals };
  for (const [reason, count] of Object.entries(state?.dropped ?? {})) sum[reason as DropReason] += count;
  return sum;
}

/** The members of one session that are on this service thread. It ends with the last of them. */
export class Session implements ProxySession, HostOwner, Inbox {
  readonly host: Host = new Host(this);
  /** Only where every member is in this process. */
  readonly table: TableKeeper | undefined;
  readonly unsent = new Set<MemberProxy>();
  /** One for each member actor. It outlasts its application while the actor is needed as a hop or as the controller. */
  private readonly proxies = new Map<number, MemberProxy>();
  private readonly floorStates = new Map<number, AcpState>();
  private readonly joining = new Map<number, NodeJS.Timeout>();
  private network!: Network;
  private config!: MemberConfig;
  private survey!: LockSurvey;
  private tree: TreeRecord | undefined = undefined;
  private epoch = 0;
  /** Orders epochs, whose numbers start again if the directory is lost. */
  private began = 0;
  private controller: number | null = null;
  private present = 0;
  private leaversDrops: Drops = { ttl: 0, target: 0, stale: 0, limit: 0 };
  private phase: "open" | "leaving" | "ended" = "open";

  constructor(
    private readonly settings: Settings,
    private readonly onEnd: () => void,
  ) {
    this.table = settings.remote ? undefined : new TableKeeper(wallMicros());
  }

  async connect(): Promise<void> {
    const { remote, limits, policy } = this.settings;
    this.network = remote
      ? await (await import("../nats/network.js")).natsNetwork(remote, this)
      : embeddedNetwork(this.host);
    const inUse = (id: number, _: string, ticket: number): boolean =>
      this.proxies.get(id)?.visits.inUse(ticket) ?? false;
    const process = randomInt(1, 2 ** 48);
    const { leaseMs } = this.network;
    this.config = memberConfig(DIRECTORY, { leaseMs, parkMs: 0, inUse, policy, process, wallMicros }, limits);
    this.survey = new LockSurvey(this.proxies, this.network);
  }

  admit(route: ServiceRoute, { label, fenceFloor = 0 }: MemberOptions, inviter?: number): void {
    if (this.phase !== "open") {
      route.close();
      return;
    }
    const { host } = this;
    const id = this.network.attach();
    const proxy = new MemberProxy(this, id, route, fenceFloor);
    const timedOut = (): void =>
      proxy.hangUp(new CoppiceError("UNREACHABLE", `cannot join the session at ${this.network.describe()}`));
    this.proxies.set(id, proxy);
    this.joining.set(id, setTimeout(timedOut, JOIN_LIMIT_MS));
    this.present++;
    this.floorStates.set(id, host.add(id, member, this.config, (event) => this.onEvent(proxy, event)).floor);
    host.input(id, { type: "bind", label, fenceFloor, near: inviter });
  }

  /** The last member's route stays open until the session has been left, so that `close` waits for that. */
  dismiss(proxy: MemberProxy): void {
    this.settle(proxy.id);
    if (--this.present > 0) {
      this.host.input(proxy.id, { type: "leave" });
      proxy.hangUp();
    } else if (Number.isFinite(this.network.leaseMs) && this.proxies.size > 0) {
      this.phase = "leaving";
      for (const id of this.proxies.keys()) this.host.input(id, { type: "leave", forGood: true });
      setTimeout(() => this.end(), LEAVE_LIMIT_MS);
    } else {
      this.end();
    }
  }

  /** The process is exiting: each member that holds nothing leaves. Calls back unless the session is ending. */
  onExit(onStaying: () => void): void {
    for (const proxy of this.proxies.values()) proxy.catchUp();
    this.host.run(() => {
      for (const proxy of this.proxies.values()) if (proxy.present && proxy.visits.endIdle()) proxy.leave();
      if (this.present > 0) onStaying();
    });
  }

  describe(id: number): MemberInfo {
    return { id, label: seatOf(this.tree?.seats ?? [], id)?.label };
  }

  delayOf(fence: number): number {
    return this.network.delayOf(fence, this.tree?.fenceFloor ?? 0);
  }

  snapshot(asker: number): Promise<LockSnapshot> {
    return this.survey.take(asker, this.tree?.seats ?? []);
  }

  status(): MemberStatus {
    const { epoch } = this;
    const controller = this.controller === null ? null : this.describe(this.controller);
    const members = (this.tree?.seats ?? []).map(({ id, label }) => ({ id, label }));
    const network = this.network.status();
    const messagesDropped = [...this.floorStates.values()].reduce(addDrops, this.leaversDrops);
    return { ...network, counters: { ...network.counters, messagesDropped }, epoch, controller, members };
  }

  sendAway(from: number, to: number, message: unknown): void {
    this.network.send(from, to, message);
  }

  receive(from: number, to: number, messages: readonly unknown[]): void {
    this.host.run(() => {
      for (const message of messages as readonly { readonly type: string }[]) {
        if (message.type === "survey" || message.type === "surveyed")
          this.survey.onMessage(from, to, message as SurveyMessage);
        else this.host.deliver(from, to, message);
      }
    });
  }

  resetLink(local: number, peer: number): void {
    this.host.resetLink(local, peer);
    this.survey.onLinkReset(local, peer);
  }

  onBusy(): void {
    const sleptMs = this.settings.remote ? timeAsleepMs() : 0;
    if (sleptMs > 0) for (const id of this.proxies.keys()) this.host.input(id, { type: "woke", sleptMs });
  }

  onIdle(): void {
    for (const proxy of this.unsent) proxy.flush();
    this.unsent.clear();
  }

  onOutage(error: Error | undefined): void {
    this.tellAll({ type: "outage", error: error && packError(error) });
  }

  onStatus(event: keyof MemberEvents): void {
    this.tellAll({ type: "status", event, status: this.status() });
  }

  onFailure(error: unknown): void {
    for (const proxy of this.proxies.values()) proxy.hangUp(error);
    this.end();
  }

  private onEvent(proxy: MemberProxy, event: MemberTypes["event"]): void {
    const { id } = proxy;
    if (event.type === "view") {
      if (event.tree.version > (this.tree?.version ?? 0)) {
        this.tree = event.tree;
        this.network.setMembers(event.tree.seats);
        this.survey.onTree(event.tree.seats);
      }
      if (event.authority) this.noteController(event.authority);
    } else if (event.type === "bound") {
      if (!this.settle(id)) return;
      const { entriesPerVisit } = this.settings;
      const maxPayload = this.network.status().server?.maxPayload;
      proxy.tell({ type: "joined", id, maxPayload, entriesPerVisit, table: this.table?.enrol(proxy) });
    } else if (event.type === "full") {
      const { members, degree, height } = event.limits;
      const limits = `${members} members, or a tree of degree ${degree} and height ${height}`;
      proxy.hangUp(new CoppiceError("LIMIT", `the session is full: its limit is ${limits}`));
      this.remove(id);
    } else if (event.type === "too-slow") {
      const problem = `leaseMs is too short: at ${this.network.leaseMs} ms, every answer from NATS comes too late`;
      proxy.hangUp(new CoppiceError("USAGE", problem));
    } else if (event.type === "left") this.remove(id);
    else if (proxy.present) proxy.onEvent(event);
  }

  /** Each member here reports the same news, and some of them late. */
  private noteController({ epoch, began, controller, authorityMs }: AuthorityRecord): void {
    const resigned = authorityMs === 0;
    if (
      (began - this.began || epoch - this.epoch) < 0 ||
      (began === this.began && epoch === this.epoch && !(resigned && this.controller))
    )
      return;
    this.epoch = epoch;
    this.began = began;
    this.controller = resigned ? null : controller;
    this.onStatus("controller");
  }

  private tellAll(message: ToMember): void {
    this.host.run(() => {
      for (const proxy of this.proxies.values()) if (proxy.present && !this.joining.has(proxy.id)) proxy.tell(message);
    });
  }

  /** Returns whether the member was still joining. */
  private settle(id: number): boolean {
    clearTimeout(this.joining.get(id));
    return this.joining.delete(id);
  }

  private remove(id: number): void {
    this.proxies.delete(id);
    this.leaversDrops = addDrops(this.leaversDrops, this.floorStates.get(id));
    this.floorStates.delete(id);
    this.host.remove(id);
    this.network.detach(id);
    if (this.phase === "leaving" && this.proxies.size === 0) this.end();
  }

  private async end(): Promise<void> {
    if (this.phase === "ended") return;
    this.phase = "ended";
    await this.network.close();
    for (const proxy of this.proxies.values()) proxy.hangUp();
    this.onEnd();
  }
}
