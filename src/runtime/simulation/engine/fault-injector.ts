import { LINK_DOWN, LINK_UP, START } from "../../../model/actors/context.js";
import type { SystemFault } from "../../../model/actors/steps.js";
import type { FaultSchedule } from "../fault-schedule.js";
import type { Outlets } from "./context.js";
import type { Dispatcher } from "./dispatcher.js";
import { FAULTS } from "./journal.js";
import { STOP_TOPIC } from "./peers.js";
import { DOWN, GONE, PAUSED, STOPPED, UP } from "./residents.js";

/** Sorts the fates of a fault's messages after all its handlers. */
const FATES = 2 ** 32;

/** Every shard takes every fault, so that each knows every node's status, and runs the handlers of its own actors. */
export class FaultInjector {
  /** By kind. */
  readonly counts: Record<string, number> = {};
  readonly schedule: FaultSchedule;
  private readonly dispatcher: Dispatcher;
  private readonly outlets: Outlets;
  /** On reliable links: the incarnation in which each of the other shards' nodes that stopped did so. */
  private readonly stops = new Map<number, number>();
  private taken = 0;

  constructor(schedule: FaultSchedule, dispatcher: Dispatcher, outlets: Outlets) {
    const { peers } = outlets;
    this.schedule = schedule;
    this.dispatcher = dispatcher;
    this.outlets = outlets;
    if (peers)
      peers.listeners[STOP_TOPIC] = (id: number, incarnation: number): unknown => this.stops.set(id, incarnation);
  }

  take(): void {
    const { dispatcher, schedule } = this;
    const { context, obstacles } = dispatcher;
    const { residents, journal } = this.outlets;
    const { lost, duplicated } = context;
    const fault = schedule.take();
    const nth = this.taken++;
    this.counts[fault.kind] = (this.counts[fault.kind] ?? 0) + 1;
    dispatcher.troubled = true;
    residents.states.unpack();
    context.now = fault.time;
    journal?.place(fault.time, FAULTS, nth, -2);
    if (journal?.wantsSteps && residents.first === 0) journal.step(fault);
    const changes = context.topology.apply(fault);
    journal?.place(fault.time, FAULTS, nth, -1);
    if (fault.kind === "partition" || fault.kind === "heal") obstacles.releaseAll();
    else if ("peer" in fault) for (const id of [fault.node, fault.peer]) obstacles.release(id);
    else this.befall(fault.node, fault.kind);
    for (const [place, { node, peer, up }] of changes.entries()) {
      this.noteFatesAt(fault.time, nth, place - 1);
      journal?.place(fault.time, FAULTS, nth, place);
      if (residents.isHere(node) && residents.statuses[node] <= PAUSED)
        dispatcher.handle(node, up ? LINK_UP : LINK_DOWN, peer, undefined);
    }
    journal?.place(fault.time, FAULTS, nth, FATES + changes.length - 1);
    dispatcher.afterStep(lost, duplicated);
  }

  /** A watched run has one shard, and its fates can wait for the verdict on the step. */
  private noteFatesAt(time: number, fault: number, place: number): void {
    const { dispatcher } = this;
    if (dispatcher.watch || dispatcher.context.fates.length === 0) return;
    this.outlets.journal?.place(time, FAULTS, fault, FATES + place);
    dispatcher.noteFates();
  }

  private befall(id: number, kind: SystemFault["kind"]): void {
    const { dispatcher } = this;
    const { residents, ends, peers } = this.outlets;
    const { statuses, incarnations } = residents;
    const isHere = residents.isHere(id);
    // A node that has stopped does not restart, which its peers on other shards must know by now.
    if (ends && (kind === "restart" || kind === "join")) peers?.meet();
    if (this.stops.get(id) === incarnations[id]) statuses[id] = STOPPED;
    if ((kind === "crash" || kind === "restart" || kind === "leave") && statuses[id] < GONE) {
      statuses[id] = kind === "leave" ? GONE : DOWN;
      if (isHere) dispatcher.disband(id, residents.slotOf(id));
    }
    if ((kind === "pause" || kind === "resume") && statuses[id] <= PAUSED) {
      statuses[id] = kind === "pause" ? PAUSED : UP;
      dispatcher.obstacles.release(id);
    }
    if (!(kind === "restart" ? statuses[id] === DOWN : kind === "join" && statuses[id] === GONE)) return;
    statuses[id] = UP;
    incarnations[id]++;
    ends?.restarted(id);
    if (!isHere) return;
    if (kind === "join") residents.states.set(residents.slotOf(id), undefined);
    dispatcher.handle(id, START, -1, undefined);
  }
}
