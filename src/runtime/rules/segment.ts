import { sharedPart, weigh } from "../../shared-memory.js";
import { barrierMemory } from "../router/barrier.js";
import { endRouter, everyPair, planRouter, type RouterPlan } from "../router/router.js";
import type { Recording } from "../trace/recording.js";
import type { MoveOptions } from "./options.js";
import type { ShardedSystem } from "./sharded-system.js";

export interface SegmentOptions
  extends MoveOptions,
    Partial<Pick<RunSegment, "nth" | "stepsBefore" | "stepsBeyond" | "movers" | "recording">> {
  readonly network?: object;
}

/** Each shard has one row of the board, on cache lines of its own. The first cell counts its moves. */
export const ROW = 16;

/** A stretch of a run, from rest to rest: until convergence, the move limit or a pause. Every shard gets a copy. */
export interface RunSegment extends MoveOptions {
  readonly sharded: ShardedSystem;
  readonly router: RouterPlan;
  readonly barrier: Int32Array;
  readonly board: Float64Array;
  /** With a move limit: the moves that no shard has claimed, and those that none has made. */
  readonly allowance?: BigInt64Array;
  /** How many segments came before, and their steps. */
  readonly nth: number;
  readonly stepsBefore: number;
  /** If present, the segment begins in a legitimate state, and makes this many steps unless one leads out. */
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

export function planSegment(sharded: ShardedSystem, inLockstep: boolean, options: SegmentOptions): RunSegment {
  const {
    rounds,
    allowAdjacent,
    moveCostUs,
    sampleMoves,
    nth = 0,
    stepsBefore = 0,
    stepsBeyond,
    movers,
    recording,
  } = options;
  // Under an ordered policy a step is a move.
  const maxMoves =
    inLockstep || stepsBeyond === undefined ? options.maxMoves : Math.min(stepsBeyond, options.maxMoves ?? stepsBeyond);
  const shards = sharded.bounds.length - 1;
  const { nodes, targets } = sharded.setup.layout;
  weighSystem(sharded);
  return {
    sharded,
    maxMoves,
    rounds,
    allowAdjacent,
    moveCostUs,
    sampleMoves,
    nth,
    stepsBefore,
    stepsBeyond,
    movers,
    recording,
    router: planRouter(shards, options.network ? everyPair(shards) : inLockstep ? [] : sharded.adjacentShards),
    barrier: barrierMemory(),
    board: sharedPart(Float64Array, shards * ROW),
    allowance: maxMoves === undefined ? undefined : sharedPart(BigInt64Array, 2).fill(BigInt(maxMoves)),
    lockstep: inLockstep
      ? {
          enabled: sharedPart(Uint8Array, nodes),
          wakes: sharedPart(Int32Array, shards === 1 ? 0 : targets.length),
          changes: sharedPart(Int32Array, nodes),
          choice: sharedPart(Int32Array, nodes),
          options: sharedPart(Int32Array, sharded.moveCounts.length),
        }
      : undefined,
  };
}

/** Each thread that holds a system should call this, or its collector will not know what dropping it frees. */
export function weighSystem({ setup, state }: ShardedSystem): void {
  const { offsets, targets } = setup.layout;
  weigh(state, Math.min(2 ** 31, state.byteLength + 4 * offsets.byteLength + 2 * targets.byteLength));
}

export function movesSoFar({ board }: RunSegment): number {
  let moves = 0;
  for (let row = 0; row < board.length; row += ROW) moves += board[row];
  return moves;
}

/** Every shard stops between moves. A node's state is its own shard's, so what was in flight is not needed. */
export function pauseSegment({ router }: RunSegment): void {
  endRouter(router);
}
