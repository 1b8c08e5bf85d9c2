import { portTo } from "../../graph/layout.js";
import { type ActorContext, type DefinedActor, defineActor } from "../../model/actor.js";
import { cellCount, copyCells, firstCell, portCell } from "../../model/cells.js";
import { DISABLED, type Machine } from "../../model/machine.js";
import {
  END,
  granted,
  holds,
  initialEnd,
  requested,
  SEND_PERMIT,
  SEND_REQUEST,
  used,
  want,
} from "../../model/permits.js";
import { protocolFault } from "../../model/protocol-fault.js";

// A message is one of these kinds, with what its receiver may see of the sender. A single cell shares a number with it.
const GREETING = 0;
const NEWS = 1;
const PERMIT = 2;
const REQUEST = 3;
const KINDS = 4;

type Message = number | readonly number[];
type Self = ActorContext<{ message: Message }>;

// A node's row: how many neighbours have yet to greet it, how many permits it lacks, and whether it has asked for them.
const UNMET = 0;
const LACKING = 1;
const HUNGRY = 2;
const ROW = 4;

export interface NetworkedRun {
  /** Its state is scratch space, in which a node is shown its neighbours as it last heard of them. */
  readonly machine: Machine;
  /** The nodes' real cells. */
  readonly state: Int32Array;
  /** How long a node that is still enabled after a move waits before the next. */
  readonly restMs: number;
  /** Is asked before each move, which is in the machine's `pending`, and returns whether to make it. */
  allows(slot: number, rule: number, timeMs: number): boolean;
}

/**
 * Runs a rule protocol over a network, with a permit on every edge, so that any run is one that a central daemon could
 * have chosen. It is `ruleActor` for a graph that never changes: ids are slots, and all state lies in typed arrays.
 */
class NetworkNodes {
  private readonly host: NetworkedRun;
  private readonly machine: Machine;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly rows: Int32Array;
  /** By edge: this end of its permit, and then the cells of the neighbour, as last heard. */
  private readonly edges: Int32Array;
  private readonly stride: number;

  constructor(host: NetworkedRun) {
    const { layout, width, portWidth } = host.machine.setup;
    this.host = host;
    this.machine = host.machine;
    this.offsets = layout.offsets;
    this.targets = layout.targets;
    this.stride = 1 + width + portWidth;
    this.rows = new Int32Array(layout.nodes * ROW);
    this.edges = new Int32Array(layout.targets.length * this.stride);
  }

  start(slot: number, self: Self): void {
    const { offsets, targets, rows } = this;
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      this.edges[edge * this.stride] = initialEnd(slot < targets[edge]);
      rows[slot * ROW + UNMET]++;
      if (slot > targets[edge]) rows[slot * ROW + LACKING]++;
      this.tell(slot, edge, GREETING, self);
    }
    this.proceed(slot, self);
  }

  receive(slot: number, message: Message, from: number, self: Self): void {
    const { edges, rows, stride } = this;
    const edge = this.offsets[slot] + portTo(this.machine.setup.layout, slot, from);
    const at = edge * stride;
    const kind = typeof message === "number" ? message & (KINDS - 1) : message[0];
    if (kind === REQUEST) {
      this.apply(slot, edge, requested(edges[at], rows[slot * ROW + HUNGRY] === 1), self);
      return;
    }
    if (typeof message === "number") edges[at + 1] = (message - kind) / KINDS;
    else for (let cell = 1; cell < stride; cell++) edges[at + cell] = message[cell];
    if (kind === GREETING) rows[slot * ROW + UNMET]--;
    if (kind === PERMIT) this.apply(slot, edge, granted(edges[at]), self);
    this.proceed(slot, self);
  }

  /** Asks for permits if the node looks enabled, and evaluates it for real once it holds them all. */
  proceed(slot: number, self: Self): void {
    const { rows, edges, offsets, stride } = this;
    const row = slot * ROW;
    const wasHungry = rows[row + HUNGRY] === 1;
    const lacks = rows[row + LACKING] > 0;
    if (rows[row + UNMET] > 0 || (wasHungry && lacks)) return;
    const rule = this.evaluate(slot);
    if (rule === DISABLED && !wasHungry) return;
    rows[row + HUNGRY] = lacks ? 1 : 0;
    const moves = !lacks && rule !== DISABLED;
    if (moves && !this.host.allows(slot, rule, self.now)) return;
    const changed = moves && this.commit(slot);
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      this.apply(slot, edge, lacks ? want(edges[edge * stride]) : used(edges[edge * stride]), self);
      if (changed && holds(edges[edge * stride])) this.tell(slot, edge, NEWS, self);
    }
    if (moves && this.evaluate(slot) !== DISABLED) self.setTimer("again", this.host.restMs);
  }

  /** Stores the result of a permit transition, and sends what it asks for. */
  private apply(slot: number, edge: number, result: number, self: Self): void {
    const at = edge * this.stride;
    this.rows[slot * ROW + LACKING] += +holds(this.edges[at]) - +holds(result);
    this.edges[at] = result & END;
    if (result & SEND_PERMIT) this.tell(slot, edge, PERMIT, self);
    if (result & SEND_REQUEST) self.send(this.targets[edge], REQUEST);
  }

  private tell(slot: number, edge: number, kind: number, self: Self): void {
    const { setup } = this.machine;
    const { width, portWidth } = setup;
    const { state } = this.host;
    const to = this.targets[edge];
    if (width === 1 && portWidth === 0) {
      self.send(to, state[slot] * KINDS + kind);
      return;
    }
    const first = firstCell(setup, slot);
    const message = [kind];
    for (let cell = 0; cell < width; cell++) message.push(state[first + cell]);
    for (let cell = 0; cell < portWidth; cell++) message.push(state[first + portCell(setup, slot, to) + cell]);
    self.send(to, message);
  }

  /** Leaves the move in the machine's `pending`. */
  private evaluate(slot: number): number {
    const { machine, edges, offsets, targets, stride } = this;
    const { setup, state: scratch } = machine;
    const { width, portWidth } = setup;
    const own = firstCell(setup, slot);
    copyCells(this.host.state, own, scratch, own, cellCount(setup, slot));
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      const first = firstCell(setup, targets[edge]);
      copyCells(edges, edge * stride + 1, scratch, first, width);
      if (portWidth > 0)
        copyCells(edges, edge * stride + 1 + width, scratch, first + portCell(setup, targets[edge], slot), portWidth);
    }
    try {
      return machine.evaluate(slot);
    } catch (cause) {
      throw protocolFault(machine, cause);
    }
  }

  /** Carries out the move just evaluated, and returns whether it changed any cell. */
  private commit(slot: number): boolean {
    const { pending, setup, moveCounts } = this.machine;
    const { state } = this.host;
    const first = firstCell(setup, slot);
    let changed = false;
    for (let cell = cellCount(setup, slot) - 1; cell >= 0; cell--) {
      changed ||= state[first + cell] !== pending[cell];
      state[first + cell] = pending[cell];
    }
    if (moveCounts.length > 0) moveCounts[slot]++;
    return changed;
  }
}

export function networkActor(host: NetworkedRun): DefinedActor {
  const nodes = new NetworkNodes(host);
  return defineActor<undefined, { message: Message }>({
    name: host.machine.protocol.name,
    init: (): undefined => undefined,
    onStart: (_: undefined, self: Self): void => nodes.start(self.id, self),
    onMessage: (_: undefined, message: Message, from: number, self: Self): void =>
      nodes.receive(self.id, message, from, self),
    onTimer: (_: undefined, __: string, self: Self): void => nodes.proceed(self.id, self),
  }) as DefinedActor;
}
