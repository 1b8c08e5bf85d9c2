import { CoppiceError, checkInteger } from "../../errors.js";
import { shared, weigh } from "../../shared-memory.js";
import type { Traffic } from "../actors/virtual/options.js";
import { barrierMemory } from "../router/barrier.js";
import { endRouter, everyPair, planRouter, type RouterPlan } from "../router/router.js";
import type { Recording } from "../trace/recording.js";
import type { CourseOptions, RuleFaultPlan } from "./options.js";
import type { RuleSample } from "./summary.js";
import type { World } from "./world.js";

/** How moves are made and counted. */
export interface MoveOptions {
  /** Stop rather than make more moves than this. */
  readonly maxMoves?: number;
  /** Count rounds under an ordered policy too. This takes one worker. */
  readonly rounds?: boolean;
  /** Let neighbours move together, even though the protocol needs them not to. */
  readonly allowAdjacent?: boolean;
  /** Microseconds to spend in every move, with its permits held. */
  readonly moveCostUs?: number;
  /** Sample the metrics every so many moves, or as many as there are nodes. An ordered policy then takes one worker. */
  readonly sampleMoves?: number | "nodes";
}

export interface LegOptions
  extends MoveOptions,
    Partial<Pick<Leg, "stepsBefore" | "stepsBeyond" | "movers" | "recording">> {
  readonly network?: object;
}

export const FAULT_OPTIONS = [
  "faults",
  "corruptFraction",
  "byzantine",
  "churn",
  "turnover",
  "edgeChurn",
  "partitions",
  "downtime",
  "calmAfter",
] as const;

export function hasFaults(options: RuleFaultPlan): boolean {
  return FAULT_OPTIONS.some((name) => options[name] !== undefined && Object(options[name]).length !== 0);
}

/** The options that `run` and `simulate` share. */
export const COMMON_OPTIONS = [
  "protocol",
  "graph",
  "format",
  "spanningTree",
  "params",
  "constants",
  "seed",
  "init",
  "policy",
  "policyParams",
  "maxMoves",
  "rounds",
  "allowAdjacent",
  "moveCostUs",
  "sampleMoves",
  "continueSteps",
  ...FAULT_OPTIONS,
] as const;

/** Each shard has one row of the board, on cache lines of its own. The first cell counts its moves. */
export const ROW = 16;

/** A stretch of a run, from rest to rest: until convergence, the move limit or a pause. Every shard gets a copy. */
export interface Leg extends MoveOptions {
  readonly world: World;
  readonly router: RouterPlan;
  readonly barrier: Int32Array;
  readonly board: Float64Array;
  /** With a move limit: the moves that no shard has claimed, and those that none has made. */
  readonly allowance?: BigInt64Array;
  /** The steps of earlier legs. */
  readonly stepsBefore: number;
  /** If present, the leg begins in a legitimate state, and makes this many steps unless one leads out. */
  readonly stepsBeyond?: number;
  /** If present, marks each slot that moves. */
  readonly movers?: Uint8Array;
  readonly recording?: Recording;
  readonly lockstep?: LockstepMemory;
}

/** A shard writes only its own part of each array. Pages that stay unused cost nothing. */
export interface LockstepMemory {
  /** By slot. */
  readonly enabled: Uint8Array;
  /** The slots of other shards that the last step woke; a shard's part lies where its edges do. */
  readonly wakes: Int32Array;
  /** For a policy of graph scope: the slots that were looked at after the last step, and those that it picks. */
  readonly changes: Int32Array;
  readonly choice: Int32Array;
  /** By slot, if the protocol chooses: the option that such a policy picked, or -1. */
  readonly options: Int32Array;
}

export interface ShardReport {
  readonly ruleCounts: readonly number[];
  /** On the clock of `clockSeconds`. */
  readonly began: number;
  readonly ended: number;
  readonly idleMs: number;
  readonly blockedMs: number;
  readonly permitWaits: number;
  readonly steps?: number;
  readonly rounds?: number;
  readonly cycleLength?: number;
  readonly samples?: readonly RuleSample[];
  /** Over a simulated network: the virtual time of the last move, and what was sent. */
  readonly network?: Readonly<Traffic> & { readonly timeMs: number };
}

export function checkMoveOptions({
  maxMoves,
  moveCostUs = 0,
  sampleMoves = "nodes",
  continueSteps = 0,
}: CourseOptions): void {
  if (sampleMoves !== "nodes") checkInteger("the moves between samples", sampleMoves, 1);
  checkInteger("the steps to continue for", continueSteps, 0);
  if (maxMoves !== undefined) checkInteger("the move limit", maxMoves, 0);
  if (!(moveCostUs >= 0 && moveCostUs <= 6e7)) {
    throw new CoppiceError("USAGE", `the cost of a move must be from 0 to 60,000,000 microseconds, not ${moveCostUs}`);
  }
}

export function planLeg(world: World, inLockstep: boolean, options: LegOptions): Leg {
  const { rounds, allowAdjacent, moveCostUs, sampleMoves, stepsBefore = 0, stepsBeyond, movers, recording } = options;
  // Under an ordered policy a step is a move.
  const maxMoves =
    inLockstep || stepsBeyond === undefined ? options.maxMoves : Math.min(stepsBeyond, options.maxMoves ?? stepsBeyond);
  const shards = world.bounds.length - 1;
  const { nodes, targets } = world.setup.layout;
  weighWorld(world);
  return {
    world,
    maxMoves,
    rounds,
    allowAdjacent,
    moveCostUs,
    sampleMoves,
    stepsBefore,
    stepsBeyond,
    movers,
    recording,
    router: planRouter(shards, options.network ? everyPair(shards) : inLockstep ? [] : world.adjacentShards),
    barrier: barrierMemory(),
    board: shared(Float64Array, shards * ROW),
    allowance: maxMoves === undefined ? undefined : shared(BigInt64Array, 2).fill(BigInt(maxMoves)),
    lockstep: inLockstep
      ? {
          enabled: shared(Uint8Array, nodes),
          wakes: shared(Int32Array, shards === 1 ? 0 : targets.length),
          changes: shared(Int32Array, nodes),
          choice: shared(Int32Array, nodes),
          options: shared(Int32Array, world.moveCounts.length),
        }
      : undefined,
  };
}

/** Each thread that holds a world should call this, or its collector will not know what dropping it frees. */
export function weighWorld({ setup, state }: World): void {
  const { offsets, targets } = setup.layout;
  weigh(state, Math.min(2 ** 31, state.byteLength + 4 * offsets.byteLength + 2 * targets.byteLength));
}

export function movesSoFar({ board }: Leg): number {
  let moves = 0;
  for (let row = 0; row < board.length; row += ROW) moves += board[row];
  return moves;
}

/** Every shard stops between moves. A node's state is its own shard's, so what was in flight is not needed. */
export function pauseLeg({ router }: Leg): void {
  endRouter(router);
}
