// What the members' applications do: ask, hold, release, and tell the checker of each.
import type { AcpEvent, GrantEvent } from "../../protocols/acp/events.js";
import type { RequestInput } from "../../protocols/acp/inputs.js";
import type { FloorChecker } from "../floor/checker.js";
import { trueTime, violation } from "./invariants.js";
import { RivalChecker } from "./rivals.js";
import type { Workload } from "./scenario.js";
import type { SimulatedSession } from "./session.js";

/** Hears of every request by node, not by member. Request numbers are unique in the run. */
export interface SessionObserver {
  onRequest?(node: number, resource: string, request: number, time: number): void;
  onGrant?(node: number, resource: string, request: number, time: number, fence: number): void;
  /** Any end of a hold: a release, a loss or a crash. */
  onRelease?(node: number, resource: string, request: number, time: number): void;
  /** Any end of a request that was not granted. */
  onWithdrawal?(node: number, resource: string, request: number, time: number): void;
  /** Every event of every actor. */
  onEvent?(event: { readonly type: string }, id: number, session: SimulatedSession): void;
}

interface Turn {
  readonly member: number;
  readonly input: RequestInput;
  grant?: GrantEvent;
  /** The highest fence that it gives out. */
  lastFence?: number;
}

const LONG_HOLD_LEASES = 3;

export class Applications {
  /** While it is set, a turn that ends is followed by another. */
  asking = true;
  grants = 0;
  readonly turns = new Map<number, Turn>();
  /** When each member's lease ends. */
  private readonly leases = new Map<number, number>();
  private readonly highestFences = new Map<string, number>();
  readonly rivals: RivalChecker;
  private requests = 0;

  constructor(
    private readonly session: SimulatedSession,
    readonly workload: Workload,
    private readonly checker: FloorChecker,
    private readonly observer: SessionObserver,
  ) {
    this.rivals = new RivalChecker(session);
  }

  start(member: number): void {
    for (const resource of this.workload.resources) this.think(member, resource);
    if (this.workload.varied && this.session.chance(0.3)) this.think(member, this.workload.resources[0]);
  }

  /** A last request, which must be served. It may queue behind the member's own, so no bound on overtaking applies. */
  askOnce(member: number, resource: string): void {
    this.session.give(member, this.open(member, { resource }, Number.MAX_SAFE_INTEGER));
  }

  forget(member: number): void {
    for (const turn of [...this.turns.values()]) if (turn.member === member) this.close(turn);
  }

  onEvent(event: AcpEvent, member: number): void {
    const { session } = this;
    const turn = "request" in event ? this.turns.get(event.request) : undefined;
    if (event.type === "grant") this.onGrant(event, member, turn);
    else if (event.type === "lease") this.onLease(member, event.deadline);
    else if (turn === undefined) return;
    else if (event.type === "lost" && session.losesNothing && event.reason !== "left" && event.reason !== "expired")
      throw violation(session, `member ${member} lost its hold as ${event.reason}, though it and its links were sound`);
    else if (event.type === "lost" || event.type === "denied") {
      this.close(turn);
      if (event.reason !== "left") this.think(member, event.resource);
    } else if (event.type === "revoking" && session.chance(0.8)) this.endAfter(turn, session.exponential(5));
  }

  private onLease(member: number, deadline: number): void {
    const { session } = this;
    const lapsed = (this.leases.get(member) ?? Number.POSITIVE_INFINITY) < session.network.now;
    this.leases.set(member, trueTime(session, member, deadline));
    if (
      lapsed &&
      [...this.turns.values()].some((turn): boolean => turn.member === member && turn.grant !== undefined)
    ) {
      throw violation(session, `member ${member}'s hold was extended after it had ended`);
    }
    if (session.lostWrites) {
      this.rivals.onLease(member, [...this.turns.values()]);
      return;
    }
    for (const { member: holder, grant } of this.turns.values()) {
      if (holder !== member || !grant) continue;
      this.checker.extend(member, grant.resource, grant.request, trueTime(session, member, deadline));
    }
  }

  private think(member: number, resource: string): void {
    const { session, workload } = this;
    session.later(member, session.exponential(workload.thinkMs), (): void => {
      if (!this.asking || session.members[session.nodes.get(member) ?? -1] !== member) return;
      const input = this.open(member, { resource, ...(workload.varied ? this.variety(member, resource) : {}) });
      const turn = this.turns.get(input.request) as Turn;
      if (workload.varied && session.chance(0.1)) this.endAfter(turn, session.exponential(workload.holdMs));
      session.give(member, input);
    });
  }

  private variety(member: number, resource: string): Partial<RequestInput> {
    const { session } = this;
    if (session.chance(0.03)) session.give(member, { type: "revoke", resource });
    if (session.chance(0.02)) session.give(member, { type: "deny", resource, member: session.anyMember() });
    if (session.chance(0.02)) session.give(member, { type: "hand-off", resource, member: session.anyMember() });
    const steal = session.chance(0.04);
    return {
      steal,
      mode: !steal && session.chance(0.3) ? "shared" : "exclusive",
      ifAvailable: !steal && session.chance(0.1),
      parked: session.chance(0.4),
      priority: session.chance(0.1) ? 1 : 0,
      turnMs: session.chance(0.1) ? 50 : undefined,
    };
  }

  private open(
    member: number,
    terms: Partial<RequestInput> & { resource: string },
    registrationMs: number = this.session.members.length * this.session.linkMs,
  ): RequestInput {
    const { now } = this.session.network;
    const input: RequestInput = { ...terms, type: "request", request: ++this.requests };
    this.turns.set(input.request, { member, input });
    this.checker.request(member, input.resource, input.request, now, now + registrationMs);
    this.observer.onRequest?.(this.nodeOf(member), input.resource, input.request, now);
    return input;
  }

  private onGrant(grant: GrantEvent, member: number, turn: Turn | undefined): void {
    const { session, workload } = this;
    const { resource, request, fence, mode } = grant;
    const { now } = session.network;
    const until = trueTime(session, member, grant.deadline);
    if (!session.lostWrites) this.checker.grant(member, resource, request, now, { fence, mode, until });
    const highest = session.lostWrites ? 0 : (this.highestFences.get(resource) ?? 0);
    if (fence <= highest || turn === undefined) {
      throw violation(
        session,
        `member ${member} was granted the fence ${fence}, after a parked hold gave out ${highest}`,
      );
    }
    turn.grant = grant;
    turn.lastFence = Math.min(grant.lastFence, fence + session.random.below(6));
    if (mode === "exclusive") this.highestFences.set(resource, turn.lastFence);
    if (!session.isEmbedded) this.rivals.onGrant(member, grant);
    if (session.lostWrites) this.rivals.onLease(member, [...this.turns.values()]);
    this.grants++;
    this.observer.onGrant?.(this.nodeOf(member), resource, request, now, fence);
    const long = workload.varied && this.asking && session.chance(0.12);
    const shortMs = workload.varied ? session.exponential(workload.holdMs) : workload.holdMs;
    this.endAfter(turn, long ? LONG_HOLD_LEASES * session.leaseMs * session.random.unit() : shortMs);
  }

  private endAfter(turn: Turn, afterMs: number): void {
    const { member, input } = turn;
    const { resource, request } = input;
    this.session.later(member, afterMs, (): void => {
      if (!this.turns.has(request)) return;
      this.close(turn);
      const again = this.asking && this.workload.thinkMs === 0;
      const next = again ? this.open(member, { resource }).request : undefined;
      this.session.give(member, { type: "release", resource, request, lastFence: turn.lastFence, next });
      if (!again) this.think(member, resource);
    });
  }

  private close({ member, input: { resource, request }, grant }: Turn): void {
    this.turns.delete(request);
    this.checker.end(member, resource, request);
    this.observer[grant ? "onRelease" : "onWithdrawal"]?.(
      this.nodeOf(member),
      resource,
      request,
      this.session.network.now,
    );
  }

  private nodeOf(member: number): number {
    return this.session.nodes.get(member) as number;
  }
}
