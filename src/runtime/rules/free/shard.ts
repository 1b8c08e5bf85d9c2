import { firstCell } from "../../../model/cells.js";
import { createMachine, type Machine } from "../../../model/machine.js";
import type { LazyScheduler } from "../../../model/policy.js";
import type { Protocol } from "../../../model/protocol.js";
import { scratch } from "../../../shared-memory.js";
import { clockSeconds } from "../../clock.js";
import type { ChosenPolicy } from "../../definitions.js";
import { keepWarm } from "../../keep-warm.js";
import { Barrier } from "../../router/barrier.js";
import { Router } from "../../router/router.js";
import { Recorder } from "../../trace/recording.js";
import { optionAsker } from "../choosing.js";
import { checkHooks } from "../hooks.js";
import { choosing, observe } from "../observers.js";
import { badPick, Offers } from "../offers.js";
import { MachineContext } from "../policy-context.js";
import { Sampling } from "../sampling.js";
import { pauseSegment, ROW, type RunSegment } from "../segment.js";
import { shardFault } from "../shard-fault.js";
import type { ShardReport } from "../summary.js";
import { Allowance } from "./allowance.js";
import { Border } from "./border.js";
import { ExactTracking } from "./exact.js";
import { Interior } from "./interior.js";
import { lazyContext } from "./lazy-context.js";
import { BORDER, BUSY, type Core, firstWoken, NO_SLOT, WOKEN } from "./loop.js";
import { RoundCounter } from "./round-counter.js";

/** Picks between looks at the mail: a few microseconds' worth. */
const BURST = 256;
const BURST_US = 5;
const ALLOWANCE_WAIT_MS = 0.05;

/** Runs one shard under an ordered policy: free of the other shards, but for the permits on its border. */
export function runFree(protocol: Protocol, policy: ChosenPolicy, segment: RunSegment, shard: number): ShardReport {
  const { setup, state, moveCounts, bounds } = segment.sharded;
  const from = firstCell(setup, bounds[shard]);
  const to = firstCell(setup, bounds[shard + 1]);
  // A private copy, so that a neighbour's state can come only by message. Untouched pages cost nothing.
  const own = bounds.length === 2 ? state : new Int32Array(state.length);
  if (own !== state) own.set(state.subarray(from, to), from);
  const machine = createMachine(protocol, setup, own, moveCounts);
  try {
    const free = new FreeShard(machine, policy, segment, shard);
    const report = free.run();
    keepWarm(free, state.length + setup.layout.targets.length);
    if (own !== state) state.set(own.subarray(from, to), from);
    return report;
  } catch (cause) {
    throw shardFault(machine, policy, segment.board[shard * ROW] + 1, cause);
  }
}

class FreeShard {
  private readonly policy: ChosenPolicy;
  private readonly segment: RunSegment;
  private readonly shard: number;
  private readonly core: Core;
  private readonly interior: Interior;
  private readonly router: Router;
  private readonly allowance: Allowance;
  private readonly border: Border | undefined;
  private readonly exact: ExactTracking | undefined;
  private readonly counter: RoundCounter | undefined;
  private readonly recorder: Recorder | undefined;
  private readonly sampling: Sampling | undefined;
  private readonly ruleCounts: Float64Array;
  private readonly picks: number;
  private idleMs = 0;
  private blockedMs = 0;

  constructor(machine: Machine, policy: ChosenPolicy, segment: RunSegment, shard: number) {
    const { protocol, setup } = machine;
    const { nodes, offsets, targets } = setup.layout;
    const { definition } = policy;
    const [first, end] = [segment.sharded.bounds[shard], segment.sharded.bounds[shard + 1]];
    const lazy = definition.lazy === true;
    const offers = lazy ? undefined : new Offers(machine, policy, shard, end - first);
    this.policy = policy;
    this.segment = segment;
    this.shard = shard;
    // The round counter's log has entries of one size.
    const tracks = offers || !protocol.silent || (segment.rounds && setup.portWidth > 0);
    this.exact = tracks ? new ExactTracking(machine, offers, first, end, segment) : undefined;
    this.recorder = segment.recording && new Recorder(segment.recording, shard, machine);
    const flags = scratch(Uint8Array, nodes).fill(WOKEN, first, end);
    const scheduler = lazy
      ? checkHooks(policy, () =>
          definition.create(
            lazyContext(new MachineContext(machine, policy, shard, end - first), machine, segment, flags),
          ),
        )
      : (this.exact as LazyScheduler);
    this.counter = segment.rounds && !this.exact ? new RoundCounter(machine, flags) : undefined;
    this.sampling = segment.sampleMoves === undefined ? undefined : new Sampling(machine, segment.sampleMoves);
    const askOption = offers ? offers.askOption : optionAsker(machine, policy, scheduler);
    this.core = {
      machine,
      ask: machine.ask,
      scheduler,
      observer: observe(segment, [this.sampling, askOption && choosing(machine, askOption), this.recorder], this.exact),
      counter: this.counter,
      wakes: lazy || segment.router.shards > 1,
      flags,
      offsets,
      targets,
      ruleCounts: new Int32Array(protocol.rules.length),
      finished: false,
    };
    this.interior = new Interior(this.core, definition, segment.router.shards);
    this.router = new Router(segment.router, shard);
    this.allowance = new Allowance(segment.allowance);
    this.border =
      segment.router.shards > 1
        ? new Border(segment, shard, this.core, definition, this.router, this.exact)
        : undefined;
    this.ruleCounts = new Float64Array(protocol.rules.length);
    this.picks = segment.moveCostUs ? Math.min(BURST, Math.ceil(BURST_US / segment.moveCostUs)) : BURST;
  }

  run(): ShardReport {
    const { core, segment, router, shard } = this;
    const alone = segment.router.shards === 1;
    new Barrier(segment.barrier, segment.router.shards).meet();
    const began = clockSeconds();
    wakeAll(core.scheduler, segment.sharded.bounds[shard], segment.sharded.bounds[shard + 1]);
    core.finished = this.exact?.begin() ?? false;
    while (!router.ended) this.work();
    const ended = clockSeconds();
    this.recorder?.finish();
    return {
      ruleCounts: Array.from(this.ruleCounts),
      began,
      ended,
      idleMs: this.idleMs,
      blockedMs: this.blockedMs,
      permitWaits: this.border?.waits ?? 0,
      samples: this.sampling?.samples,
      steps: alone ? segment.board[0] : undefined,
      rounds: alone && segment.rounds ? (this.counter ?? this.exact?.tracker)?.rounds : undefined,
    };
  }

  /** Takes the mail, runs one burst and sends what came of it. */
  private work(): void {
    const { core, router, border, allowance } = this;
    if (core.finished || allowance.exhausted) {
      pauseSegment(this.segment);
      return;
    }
    if (border) router.drain(border);
    const claimed = allowance.claim(this.picks);
    const served = border ? border.serve(claimed) : 0;
    const pick = this.interior.run(claimed - served);
    if (pick !== BUSY && pick !== NO_SLOT) this.pickedOnBorder(pick);
    allowance.settle(claimed, this.countMoves());
    if (pick === NO_SLOT) this.rest();
    else router.flush();
    // Another shard has claimed the last moves, and will soon make them or give them back.
    if (claimed === 0) router.wait(ALLOWANCE_WAIT_MS);
  }

  private pickedOnBorder(slot: number): void {
    const { flags, machine } = this.core;
    if (this.border && flags[slot] === (BORDER | WOKEN)) this.border.picked(slot);
    else {
      const step = this.segment.board[this.shard * ROW] + this.countMoves() + 1;
      throw badPick(
        machine,
        this.policy,
        step,
        slot,
        flags[slot] === undefined ? undefined : slot,
        firstWoken(this.core),
      );
    }
  }

  private countMoves(): number {
    const { ruleCounts } = this.core;
    let moves = 0;
    for (let rule = 0; rule < ruleCounts.length; rule++) {
      moves += ruleCounts[rule];
      this.ruleCounts[rule] += ruleCounts[rule];
      ruleCounts[rule] = 0;
    }
    this.segment.board[this.shard * ROW] += moves;
    return moves;
  }

  private rest(): void {
    const since = performance.now();
    this.router.rest();
    if (this.border?.hungry) this.blockedMs += performance.now() - since;
    else this.idleMs += performance.now() - since;
    if (this.router.ended && !this.exact?.offers) this.requireNoneWoken();
  }

  /** A lazy policy that has lost a node would otherwise pass for convergence. */
  private requireNoneWoken(): void {
    const { machine } = this.core;
    const lost = firstWoken(this.core);
    if (lost >= 0) throw badPick(machine, this.policy, this.segment.board[this.shard * ROW] + 1, -1, undefined, lost);
  }
}

function wakeAll(scheduler: LazyScheduler, first: number, end: number): void {
  for (let slot = first; slot < end; slot++) scheduler.woke(slot);
}
