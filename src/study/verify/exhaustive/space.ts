import { degreeOf } from "../../../graph/graph.js";
import { createMachine, DISABLED, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Setup } from "../../../model/setup.js";
import { type Census, MachineSystem } from "../../../model/system.js";
import { Branches } from "../branches.js";
import { localStates } from "./size.js";

/** What `moveOf` returns: STILL, or ONTO plus the node's next code, or the complement of an index into `forks`. */
const UNSEEN = 0;
export const STILL = 1;
export const ONTO = 2;

const MAX_MEMO_ENTRIES = 1 << 20;
/** A memo entry that serves fewer states than this costs more memory than it saves time. */
const MIN_MEMO_REUSE = 16;

/**
 * Numbers a protocol's states, and holds one of them at a time. A node's fields are the digits of its code, and the
 * nodes' codes are the digits of the state's number. A move depends only on its node's neighbourhood, so it is
 * evaluated once for each state of that and then looked up.
 */
export class StateSpace implements Census {
  readonly machine: Machine;
  readonly nodes: number;
  readonly codes: Int32Array;
  /** What one unit of a node's code adds to the state's number. */
  readonly strides: Int32Array;
  /** The codes that a move with several outcomes can lead to. */
  readonly forks: number[][] = [];
  private readonly forkIndices = new Map<string, number>();
  private readonly branches = new Branches();
  private readonly system: MachineSystem;
  private readonly uncounted: MachineSystem;
  private readonly sizes: Int32Array;
  /** The state's number divided by each stride: where two numbers agree in this, they agree in all later nodes. */
  private readonly quotients: Int32Array;
  private readonly width: number;
  /** By slot and field. */
  private readonly lows: Int32Array;
  private readonly spans: Int32Array;
  private readonly memo: Int32Array;
  /** Where each node's move is in the memo. Entry 0 stays UNSEEN, for nodes with too many neighbours to remember. */
  private readonly keys: Int32Array;
  /** From `watches[slot]` to `watches[slot + 1]`: pairs of a node whose key has this slot as a digit, and its weight. */
  private readonly watches: Int32Array;

  constructor(protocol: Protocol, setup: Setup) {
    const { layout, lows, highs, width } = setup;
    const { nodes, offsets, targets } = layout;
    this.nodes = nodes;
    this.width = width;
    this.machine = createMachine(protocol, setup);
    this.machine.draws = this.branches;
    this.system = new MachineSystem(this.machine, this);
    this.uncounted = new MachineSystem(this.machine);
    this.codes = new Int32Array(nodes);
    this.quotients = new Int32Array(nodes + 1);
    this.sizes = Int32Array.from(this.codes, (_, slot) => localStates(setup, slot));
    this.strides = new Int32Array(nodes + 1).fill(1);
    for (let slot = 0; slot < nodes; slot++) this.strides[slot + 1] = this.strides[slot] * this.sizes[slot];
    const domain = (at: number): number => degreeOf(layout, Math.floor(at / width)) * width + (at % width);
    this.lows = this.machine.state.map((_, at) => lows[domain(at)]);
    this.spans = this.lows.map((low, at) => highs[domain(at)] - low + 1);
    this.machine.state.set(this.lows);

    this.keys = new Int32Array(nodes);
    const watchers = Array.from(this.codes, (): number[] => []);
    let entries = 1;
    for (let slot = 0; slot < nodes; slot++) {
      const around = [slot, ...targets.subarray(offsets[slot], offsets[slot + 1])].sort((one, other) => one - other);
      const cases = around.reduce((product, other) => product * this.sizes[other], 1);
      if (cases > Math.min(MAX_MEMO_ENTRIES, this.strides[nodes] / MIN_MEMO_REUSE)) continue;
      this.keys[slot] = entries;
      entries += cases;
      let weight = 1;
      for (const other of around) {
        watchers[other].push(slot, weight);
        weight *= this.sizes[other];
      }
    }
    this.memo = new Int32Array(entries);
    const starts = [nodes + 1];
    for (const pairs of watchers) starts.push(starts[starts.length - 1] + pairs.length);
    this.watches = Int32Array.from([...starts, ...watchers.flat()]);
  }

  get enabled(): number {
    let enabled = 0;
    for (let slot = 0; slot < this.nodes; slot++) if (this.moveOf(slot) !== STILL) enabled++;
    return enabled;
  }

  get tally(): number {
    return this.uncounted.tally;
  }

  load(state: number): void {
    const { quotients, sizes, codes } = this;
    for (let slot = 0, rest = state; rest !== quotients[slot]; slot++) {
      quotients[slot] = rest;
      const above = (rest / sizes[slot]) | 0;
      const code = (rest - Math.imul(above, sizes[slot])) | 0;
      if (code !== codes[slot]) this.set(slot, code);
      rest = above;
    }
  }

  isLegitimate(): boolean {
    return this.machine.protocol.legitimate(this.system);
  }

  hasProperty(): boolean {
    const { protocol } = this.machine;
    return protocol.property === undefined || protocol.property(this.system);
  }

  moveOf(slot: number): number {
    const known = this.memo[this.keys[slot]];
    return known === UNSEEN ? this.learn(slot) : known;
  }

  /** Draws with which a node's move leads to its code in `target`. */
  drawsToward(slot: number, target: number): number[] {
    const move = ONTO + (Math.floor(target / this.strides[slot]) % this.sizes[slot]);
    this.branches.each(() => this.evaluate(slot) === move);
    return this.branches.taken;
  }

  private set(slot: number, code: number): void {
    const { watches, keys, width, lows, spans } = this;
    const { state } = this.machine;
    const change = (code - this.codes[slot]) | 0;
    this.codes[slot] = code;
    for (let at = watches[slot], end = watches[slot + 1]; at < end; at += 2) {
      keys[watches[at]] += Math.imul(change, watches[at + 1]);
    }
    let rest = code;
    let at = slot * width;
    for (const last = at + width - 1; at < last; at++) {
      state[at] = lows[at] + (rest % spans[at]);
      rest = (rest / spans[at]) | 0;
    }
    state[at] = lows[at] + rest;
  }

  private learn(slot: number): number {
    const move = this.machine.protocol.randomized ? this.evaluateEveryDraw(slot) : this.evaluate(slot);
    if (this.keys[slot] !== 0) this.memo[this.keys[slot]] = move;
    return move;
  }

  private evaluate(slot: number): number {
    const { machine, width, lows, spans } = this;
    if (machine.evaluate(slot) === DISABLED) return STILL;
    let code = 0;
    for (let field = width - 1, at = slot * width + field; field >= 0; field--, at--) {
      code = code * spans[at] + machine.pending[field] - lows[at];
    }
    return ONTO + code;
  }

  private evaluateEveryDraw(slot: number): number {
    const moves = new Set<number>();
    this.branches.each(() => moves.add(this.evaluate(slot)));
    if (moves.size === 1) return [...moves][0];
    if (moves.has(STILL)) throw new TypeError("a draw decided whether the node is enabled");
    const codes = Array.from(moves, (move) => move - ONTO);
    const index = this.forkIndices.get(codes.join()) ?? this.forks.push(codes) - 1;
    this.forkIndices.set(codes.join(), index);
    return ~index;
  }
}
