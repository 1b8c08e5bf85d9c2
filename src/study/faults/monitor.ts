// Sees every message and event of a simulated session, hands each to its checker, and counts what happened.
import { usage } from "../../errors.js";
import type { AcpEvent } from "../../protocols/acp/events.js";
import type { DirectoryTypes } from "../../protocols/membership/directory.js";
import type { MemberTypes } from "../../protocols/membership/member.js";
import type { AuthorityRecord, TreeRecord } from "../../protocols/membership/records.js";
import { FloorChecker } from "../floor/checker.js";
import { Applications, type SessionObserver } from "./applications.js";
import { checkTree, LeaseChecker } from "./invariants.js";
import { Listeners } from "./listeners.js";
import type { Scenario } from "./scenario.js";
import { DIRECTORY, SimulatedSession } from "./session.js";

/** The messages of membership and of leases, which go on whether or not anyone wants a floor. */
const upkeep: ReadonlySet<string> = new Set([
  ...["beat", "tree", "election", "entry", "read", "write"],
  ...["call", "report", "keep-alive", "lease", "disown", "record", "recorded", "erase"],
]);

export class Monitor {
  readonly session: SimulatedSession;
  readonly applications: Applications;
  readonly listeners: Listeners;
  readonly happened: Record<string, number> = {};
  readonly bound = new Set<number>();
  /** The start of the latest epoch, and its controller. */
  epoch = 0;
  controller = DIRECTORY;
  floorMessages = 0;
  controllerMessages = 0;
  private readonly leases: LeaseChecker;
  private readonly observer: SessionObserver;

  constructor(scenario: Scenario, observer: SessionObserver) {
    this.observer = observer;
    this.session = new SimulatedSession(scenario, { onEvent: this.onEvent.bind(this), onSend: this.onSend.bind(this) });
    const { policy, entriesPerVisit } = this.session.config.floor;
    const bound = entriesPerVisit * (policy === "cursor" ? 1 : 2);
    const checker = new FloorChecker({ overtakingBound: this.session.isCalm ? bound : undefined });
    this.leases = new LeaseChecker(this.session);
    this.applications = new Applications(this.session, scenario.workload, checker, observer);
    this.listeners = new Listeners(this.session);
  }

  note(happening: string, times: number = 1): void {
    if (times > 0) this.happened[happening] = (this.happened[happening] ?? 0) + times;
  }

  /** Starts a member's application. */
  employ(id: number): void {
    const { varied, resources } = this.applications.workload;
    this.applications.start(id);
    if (varied && this.session.chance(0.15)) this.listeners.start(id, resources[0]);
  }

  private onSend(from: number, to: number, message: MemberTypes["message"]): void {
    if (message.type === "lease") this.leases.onLease(from, to, message.deadline);
    if (message.type === "report" && message.held.length > 0) this.note("adoption of a hold");
    if (message.type === "grant") this.applications.rivals.noteTokens(from);
    if (upkeep.has(message.type)) return;
    this.floorMessages++;
    if (from === this.controller || to === this.controller) this.controllerMessages++;
  }

  private onEvent(event: MemberTypes["event"] | DirectoryTypes["event"], id: number): void {
    const { session } = this;
    this.observer.onEvent?.(event, id, session);
    switch (event.type) {
      case "committed":
        if (event.key === "tree") checkTree(session, event.record as TreeRecord);
        else this.leases.onStored(event.record as AuthorityRecord);
        break;
      case "authority":
        this.leases.onAuthority(id, event.until);
        if (event.record.began <= this.epoch) break;
        if (this.epoch > 0) this.note("change of controller");
        this.epoch = event.record.began;
        this.controller = id;
        break;
      case "bound":
        if (this.bound.has(id)) this.note("return of a member taken for dead");
        this.bound.add(id);
        break;
      case "left":
        if (!session.isEmbedded) session.later(id, 0, (): void => session.network.crash(id));
        break;
      case "full":
        session.later(id, session.leaseMs, (): void => session.give(id, { type: "bind" }));
        break;
      case "yielded":
        this.note("yield of a controller that hears nobody");
        break;
      case "too-slow":
        if (this.epoch <= 0) usage(`a lease of ${session.leaseMs} ms is too short for these delays: raise leaseMs`);
        break;
      case "view":
        break;
      default:
        this.onFloorEvent(event, id);
    }
  }

  private onFloorEvent(event: AcpEvent, id: number): void {
    if (event.type === "controller") this.note("hand-off");
    if ("reason" in event) this.note(`${event.type}: ${event.reason}`);
    if (event.type === "grant") this.leases.checkStored(id);
    if (event.type === "lease") this.leases.onLease(id, id, event.deadline);
    this.applications.onEvent(event, id);
    this.listeners.onEvent(event, id);
  }
}
