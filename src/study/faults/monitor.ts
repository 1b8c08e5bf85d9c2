// Sees every message and event of a simulated session, hands each to its checker, and counts what happened.
import type { AcpEvent } from "../../protocols/acp/events.js";
import type { DirectoryTypes } from "../../protocols/membership/directory.js";
import type { MemberTypes } from "../../protocols/membership/member.js";
import type { TreeRecord } from "../../protocols/membership/records.js";
import { FloorChecker } from "../floor/checker.js";
import { Applications, type SessionObserver } from "./applications.js";
import { checkTree, LeaseChecker, trueTime } from "./invariants.js";
import { Listeners } from "./listeners.js";
import type { Scenario } from "./scenario.js";
import { DIRECTORY, World } from "./world.js";

const membershipMessages: ReadonlySet<string> = new Set(["beat", "tree", "election", "entry", "read", "write"]);

export class Monitor {
  readonly world: World;
  readonly applications: Applications;
  readonly listeners: Listeners;
  readonly happened: Record<string, number> = {};
  readonly bound = new Set<number>();
  /** The latest epoch, and its controller. */
  epoch = 0;
  controller = DIRECTORY;
  floorMessages = 0;
  controllerMessages = 0;
  private readonly leases: LeaseChecker;

  constructor(scenario: Scenario, observer: SessionObserver) {
    this.world = new World(scenario, { onEvent: this.onEvent.bind(this), onSend: this.onSend.bind(this) });
    const { policy, entriesPerVisit } = this.world.config.floor;
    const bound = entriesPerVisit * (policy === "cursor" ? 1 : 2);
    const checker = new FloorChecker({ overtakingBound: this.world.isCalm ? bound : undefined });
    this.leases = new LeaseChecker(this.world);
    this.applications = new Applications(this.world, scenario.workload, checker, observer);
    this.listeners = new Listeners(this.world);
  }

  note(happening: string, times: number = 1): void {
    if (times > 0) this.happened[happening] = (this.happened[happening] ?? 0) + times;
  }

  /** Starts a member's application. */
  employ(id: number): void {
    const { varied, resources } = this.applications.workload;
    this.applications.start(id);
    if (varied && this.world.chance(0.15)) this.listeners.start(id, resources[0]);
  }

  private onSend(from: number, to: number, message: MemberTypes["message"]): void {
    if (membershipMessages.has(message.type)) return;
    this.floorMessages++;
    if (from === this.controller || to === this.controller) this.controllerMessages++;
    if (message.type === "grant" || message.type === "extend") this.leases.onLease(from, to, message);
    if (message.type === "extend" && message.step < 0) this.note("extension of an adopted loan");
  }

  private onEvent(event: MemberTypes["event"] | DirectoryTypes["event"], id: number): void {
    const { world } = this;
    switch (event.type) {
      case "committed":
        if (event.key === "tree") checkTree(world, event.record as TreeRecord);
        break;
      case "authority":
        this.leases.onAuthority(id, event.until);
        if (event.record.epoch <= this.epoch) break;
        if (this.epoch > 0) this.note(event.record.handover ? "handover of loans" : "change of controller");
        this.epoch = event.record.epoch;
        this.controller = id;
        break;
      case "bound":
        if (this.bound.has(id)) this.note("return of a member taken for dead");
        this.bound.add(id);
        break;
      case "left":
        if (!world.isEmbedded) world.later(id, 0, (): void => world.network.crash(id));
        break;
      case "full":
        world.later(id, world.leaseMs, (): void => world.give(id, { type: "bind" }));
        break;
      case "yielded":
        this.note("yield of a controller that hears nobody");
        break;
      case "view":
        break;
      default:
        this.onFloorEvent(event, id);
    }
  }

  private onFloorEvent(event: AcpEvent, id: number): void {
    if (event.type === "controller") this.note("hand-off");
    if (event.type === "suspect") this.note("probe");
    if ("reason" in event) this.note(`${event.type}: ${event.reason}`);
    if ("deadline" in event) this.leases.onDeadline(id, event.resource, trueTime(this.world, id, event.deadline));
    this.applications.onEvent(event, id);
    this.listeners.onEvent(event, id);
  }
}
