import { portTo } from "../../graph/layout.js";
import { type ActorContext, type DefinedActor, defineActor } from "../../model/actor.js";
import { cellCount, copyCells, firstCell, portCell } from "../../model/cells.js";
import type { Machine } from "../../model/machine.js";
import { PermitNode, REQUEST, type Standing } from "../../model/permit-node.js";
import { initialEnd } from "../../model/permits.js";
import { protocolFault } from "../../model/protocol-fault.js";

// A message is a greeting or another kind, with what its receiver may see of the sender. A single cell shares a number with it.
const GREETING = 0;
const KINDS = 4;

type Message = number | readonly number[];
type Self = ActorContext<{ message: Message }>;

// A node's row is its standing.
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

/** The nodes of a graph that never changes, one at a time. Ids are slots, and all data lie in typed arrays. */
class NetworkNode extends PermitNode {
  protected readonly standing: Standing = { unmet: 0, lacking: 0, hungry: false };
  protected degree = 0;
  private slot = 0;
  private firstEdge = 0;
  private self!: Self;
  private readonly host: NetworkedRun;
  private readonly machine: Machine;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly rows: Int32Array;
  /** By edge: this end of its permit, and then the cells of the neighbour, as last heard. */
  private readonly edges: Int32Array;
  private readonly stride: number;

  constructor(host: NetworkedRun) {
    super();
    const { layout, width, portWidth } = host.machine.setup;
    this.host = host;
    this.machine = host.machine;
    this.offsets = layout.offsets;
    this.targets = layout.targets;
    this.stride = 1 + width + portWidth;
    this.rows = new Int32Array(layout.nodes * ROW);
    this.edges = new Int32Array(layout.targets.length * this.stride);
  }

  start(self: Self): void {
    const { standing, slot, degree } = this.enter(self);
    standing.unmet = degree;
    for (let port = 0; port < degree; port++) {
      const isEarlier = slot < this.targets[this.firstEdge + port];
      this.setEnd(port, initialEnd(isEarlier));
      if (!isEarlier) standing.lacking++;
      this.send(port, GREETING);
    }
    this.proceed();
    this.leave();
  }

  receive(message: Message, from: number, self: Self): void {
    const { edges, stride, slot, firstEdge } = this.enter(self);
    const port = portTo(this.machine.setup.layout, slot, from);
    const at = (firstEdge + port) * stride;
    const kind = typeof message === "number" ? message & (KINDS - 1) : message[0];
    if (typeof message !== "number") for (let cell = 1; cell < stride; cell++) edges[at + cell] = message[cell];
    else if (kind !== REQUEST) edges[at + 1] = (message - kind) / KINDS;
    if (kind === GREETING) this.standing.unmet--;
    this.hear(port, kind);
    this.leave();
  }

  wake(self: Self): void {
    this.enter(self).proceed();
    this.leave();
  }

  private enter(self: Self): this {
    const { rows, offsets, standing } = this;
    const slot = self.id;
    this.self = self;
    this.slot = slot;
    this.firstEdge = offsets[slot];
    this.degree = offsets[slot + 1] - offsets[slot];
    standing.unmet = rows[slot * ROW + UNMET];
    standing.lacking = rows[slot * ROW + LACKING];
    standing.hungry = rows[slot * ROW + HUNGRY] === 1;
    return this;
  }

  private leave(): void {
    const { rows, slot, standing } = this;
    rows[slot * ROW + UNMET] = standing.unmet;
    rows[slot * ROW + LACKING] = standing.lacking;
    rows[slot * ROW + HUNGRY] = +standing.hungry;
  }

  protected endAt(port: number): number {
    return this.edges[(this.firstEdge + port) * this.stride];
  }

  protected setEnd(port: number, end: number): void {
    this.edges[(this.firstEdge + port) * this.stride] = end;
  }

  protected override mayMove(rule: number): boolean {
    return this.host.allows(this.slot, rule, this.self.now);
  }

  protected rest(): void {
    this.self.setTimer("again", this.host.restMs);
  }

  protected send(port: number, kind: number): void {
    const to = this.targets[this.firstEdge + port];
    this.self.send(to, kind === REQUEST ? kind : this.withState(kind, to));
  }

  private withState(kind: number, to: number): Message {
    const { slot } = this;
    const { setup } = this.machine;
    const { width, portWidth } = setup;
    const { state } = this.host;
    if (width === 1 && portWidth === 0) return state[slot] * KINDS + kind;
    const first = firstCell(setup, slot);
    const message = [kind];
    for (let cell = 0; cell < width; cell++) message.push(state[first + cell]);
    for (let cell = 0; cell < portWidth; cell++) message.push(state[first + portCell(setup, slot, to) + cell]);
    return message;
  }

  protected evaluate(): number {
    const { slot, machine, edges, offsets, targets, stride } = this;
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

  protected commit(): boolean {
    const { slot } = this;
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
  const node = new NetworkNode(host);
  return defineActor<undefined, { message: Message }>({
    name: host.machine.protocol.name,
    init: (): undefined => undefined,
    onStart: (_: undefined, self: Self): void => node.start(self),
    onMessage: (_: undefined, message: Message, from: number, self: Self): void => node.receive(message, from, self),
    onTimer: (_: undefined, __: string, self: Self): void => node.wake(self),
  }) as DefinedActor;
}
