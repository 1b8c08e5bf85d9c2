import { countsMoves } from "../../../model/choices.js";
import { createMachine, type Machine } from "../../../model/machine.js";
import type { Protocol } from "../../../model/protocol.js";
import { guarded } from "../../../model/protocol-fault.js";
import { endsSegment, MachineSystem } from "../../../model/system.js";
import { clockSeconds } from "../../clock.js";
import type { ChosenPolicy } from "../../definitions.js";
import { Barrier } from "../../router/barrier.js";
import { Router } from "../../router/router.js";
import { Recorder } from "../../trace/recording.js";
import { pinOption } from "../choosing.js";
import { type Observer, observe } from "../observers.js";
import { Sampling } from "../sampling.js";
import type { LockstepMemory, RunSegment } from "../segment.js";
import { shardFault } from "../shard-fault.js";
import type { ShardReport } from "../summary.js";
import { Board, DIFFERENT, ENABLED, MOVES, PAUSED, PENDING, TALLY, WAKES } from "./board.js";
import { AskingChooser, type Chooser, type ChooserContext, DrawingChooser } from "./choosers.js";
import { CycleWatch } from "./cycle.js";
import { Frontier } from "./frontier.js";

/**
 * Runs one shard under a set policy. All shards look, choose and move in turn, with a barrier after each phase, so
 * every move reads the state before its step and the result does not depend on the shards.
 */
export function runLockstep(protocol: Protocol, policy: ChosenPolicy, segment: RunSegment, shard: number): ShardReport {
  const { setup, state, moveCounts } = segment.sharded;
  const machine = createMachine(protocol, setup, state, moveCounts);
  let running: LockstepShard | undefined;
  try {
    running = new LockstepShard(machine, policy, segment, shard);
    return running.run();
  } catch (cause) {
    throw shardFault(machine, policy, segment.stepsBefore + (running?.steps ?? 0) + 1, cause);
  }
}

class LockstepShard implements ChooserContext {
  steps = 0;
  readonly machine: Machine;
  readonly policy: ChosenPolicy;
  readonly segment: RunSegment;
  readonly memory: LockstepMemory;
  readonly shard: number;
  readonly board: Board;
  readonly frontier: Frontier;
  private readonly first: number;
  private readonly end: number;
  private readonly barrier: Barrier;
  private readonly router: Router;
  private readonly chooser: Chooser;
  private readonly recorder: Recorder | undefined;
  private readonly observer: Required<Observer> | undefined;
  private readonly cycle: CycleWatch | undefined;
  private readonly sampling: Sampling | undefined;
  private readonly ruleCounts: Float64Array;
  private cycleLength: number | undefined;
  private allMoves = 0;
  private idleMs = 0;
  private blockedMs = 0;

  constructor(machine: Machine, policy: ChosenPolicy, segment: RunSegment, shard: number) {
    const { protocol, state, setup } = machine;
    const { definition } = policy;
    this.machine = machine;
    this.policy = policy;
    this.segment = segment;
    this.memory = segment.lockstep as LockstepMemory;
    this.shard = shard;
    [this.first, this.end] = segment.sharded.bounds.subarray(shard);
    this.board = new Board(segment.board, shard);
    this.frontier = new Frontier(machine, this.memory.enabled, this.first, this.end);
    this.barrier = new Barrier(segment.barrier, segment.router.shards);
    this.router = new Router(segment.router, shard);
    this.chooser = definition.scope === "node" ? new DrawingChooser(this, definition) : new AskingChooser(this);
    this.recorder = segment.recording && new Recorder(segment.recording, shard, machine);
    this.observer = observe(segment, [this.recorder]);
    this.sampling =
      segment.sampleMoves !== undefined && shard === 0 ? new Sampling(machine, segment.sampleMoves) : undefined;
    const deterministic = this.chooser.memoryless && !countsMoves(protocol) && segment.stepsBeyond === undefined;
    this.cycle = deterministic ? new CycleWatch(state, setup, this.first, this.end) : undefined;
    this.ruleCounts = new Float64Array(protocol.rules.length);
  }

  run(): ShardReport {
    this.barrier.meet();
    const began = clockSeconds();
    while (this.step());
    const ended = clockSeconds();
    this.recorder?.finish();
    const { idleMs, blockedMs, steps, cycleLength } = this;
    const { rounds } = this.frontier.tracker;
    return {
      ruleCounts: Array.from(this.ruleCounts),
      began,
      ended,
      idleMs,
      blockedMs,
      permitWaits: 0,
      steps,
      rounds,
      cycleLength,
      samples: this.sampling?.samples,
    };
  }

  /** Returns whether it was made. Every shard comes to the same answer. */
  private step(): boolean {
    const { board, chooser, segment } = this;
    const step = segment.stepsBefore + this.steps + 1;
    this.look();
    this.meet();
    if (this.isOver()) return false;
    this.sampling?.reach(this.allMoves);
    const roundIsOver = board.sum(PENDING) === 0;
    chooser.propose(step);
    this.meet();
    this.allMoves += chooser.agree();
    if (segment.maxMoves !== undefined && this.allMoves > segment.maxMoves) return false;
    if (roundIsOver) this.frontier.tracker.beginRound();
    if (this.machine.protocol.chooses && chooser instanceof AskingChooser) this.takeOptions();
    if (this.observer) this.show(this.observer, step);
    this.move();
    this.meet();
    this.takeWakes();
    this.steps++;
    return true;
  }

  private look(): void {
    const { board, frontier } = this;
    this.chooser.noteChanges?.();
    frontier.refresh();
    board.post(ENABLED, frontier.tracker.enabled);
    board.post(TALLY, frontier.tracker.tally);
    board.post(PENDING, frontier.tracker.pending);
    board.post(DIFFERENT, this.cycle?.different ?? 0);
    board.post(PAUSED, this.router.ended ? 1 : 0);
  }

  private isOver(): boolean {
    const { board, cycle, machine, steps } = this;
    const enabled = board.sum(ENABLED);
    const { stepsBeyond } = this.segment;
    if (enabled === 0 || board.sum(PAUSED) > 0 || steps === stepsBeyond) return true;
    if (!machine.protocol.silent) {
      const system = new MachineSystem(machine, { enabled, tally: board.sum(TALLY) });
      if (guarded(machine, () => endsSegment(machine.protocol, system, stepsBeyond !== undefined))) return true;
      // The policy may look ahead in the shared state, which no shard must still be reading.
      if (this.chooser instanceof AskingChooser) this.meet();
    }
    if (cycle && steps > 0 && board.sum(DIFFERENT) === 0) this.cycleLength = steps - cycle.savedAt;
    cycle?.pass(steps);
    return this.cycleLength !== undefined;
  }

  /** Works the chosen moves out again, with the options that the policy gave them. */
  private takeOptions(): void {
    const { frontier, machine } = this;
    const { options } = this.memory;
    for (const slot of this.chooser.chosen.subarray(0, this.chooser.count)) {
      if (options[slot] < 0) continue;
      pinOption(machine, slot, options[slot]);
      frontier.outdate(slot);
    }
    frontier.refresh();
    this.meet();
  }

  /** Observers may read the state, so they see every move of the step before any is written. */
  private show(observer: Required<Observer>, step: number): void {
    const { chosen, count } = this.chooser;
    if (this.recorder) this.recorder.step = step;
    for (let at = 0; at < count; at++) {
      observer.before(chosen[at]);
      observer.after(chosen[at], this.frontier.rules[chosen[at]]);
    }
    this.meet();
  }

  private move(): void {
    const { frontier, cycle, first, end, board } = this;
    const { chosen, count } = this.chooser;
    const { offsets, targets } = this.machine.setup.layout;
    const { wakes } = this.memory;
    let woken = offsets[first];
    for (let at = 0; at < count; at++) {
      const slot = chosen[at];
      cycle?.count(slot, -1);
      frontier.commit(slot);
      cycle?.count(slot, 1);
      frontier.tracker.retire(slot);
      this.ruleCounts[frontier.rules[slot]]++;
      for (let edge = offsets[slot], last = offsets[slot + 1]; edge < last; edge++) {
        const neighbor = targets[edge];
        if (neighbor >= first && neighbor < end) frontier.outdate(neighbor);
        else wakes[woken++] = neighbor;
      }
    }
    board.post(WAKES, woken - offsets[first]);
    board.post(MOVES, board.of(this.shard, MOVES) + count);
  }

  private takeWakes(): void {
    const { bounds, setup } = this.segment.sharded;
    for (let shard = 0; shard < bounds.length - 1; shard++) {
      const from = setup.layout.offsets[bounds[shard]];
      for (let at = from + this.board.of(shard, WAKES) - 1; at >= from; at--) {
        const slot = this.memory.wakes[at];
        if (slot >= this.first && slot < this.end) this.frontier.outdate(slot);
      }
    }
  }

  private meet(): void {
    const waited = this.barrier.meet();
    if (this.frontier.tracker.enabled > 0) this.blockedMs += waited;
    else this.idleMs += waited;
  }
}
