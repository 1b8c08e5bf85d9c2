import { CoppiceError } from "../../../errors.js";
import type { Random } from "../../../random.js";
import type { Execution } from "../execution.js";
import type { WorstCase } from "../options.js";
import { Mutation } from "./mutation.js";
import { Plan } from "./plan.js";
import type { Player } from "./player.js";

export interface Find extends Pick<WorstCase, "converged" | "failure"> {
  readonly execution: Execution;
}

/** A failure says more than any length, and says it best when short. An unfinished execution must be far the longer. */
export function mostTellingFirst(one: Find, other: Find): number {
  const weight = ({ execution, converged }: Find): number => execution.slots.length * (converged ? 2 : 1);
  const heavier = weight(other) - weight(one);
  return Number(!one.failure) - Number(!other.failure) || (one.failure ? -heavier : heavier);
}

const WORK_AT_ONCE = 1 << 15;
const FIRST_ROUND_RUNS = 100;
const ROUND_GROWTH = 1.5;
/** Past this many runs for each node, a fresh start gains more than slower cooling. */
const MOST_ROUND_RUNS = 500;
/** The share of an execution's length that a change may typically lose and be kept, as a round begins and ends. */
const HOT = 0.006;
const COLD = 0.001;

/**
 * Simulated annealing over plans. It cools in rounds that grow longer, so it needs no clock, and any budget
 * ends soon after a round that suits it. Rounds begin in turn from a random plan and from the best so far.
 */
export class Annealing {
  runs = 0;
  longest = 0;
  private best: Find | undefined;
  private readonly player: Player;
  private readonly random: Random;
  private readonly mutation: Mutation;
  private readonly champion: Plan;
  private current: Plan;
  private currentMoves = 0;
  private candidate: Plan;
  private round = 0;
  private roundStart = 0;
  private roundRuns = FIRST_ROUND_RUNS;

  constructor(player: Player, random: Random) {
    const { protocol, setup } = player.machine;
    this.player = player;
    this.random = random;
    this.mutation = new Mutation(
      player.machine,
      random,
      player.daemon === "independent" || player.daemon === "distributed",
    );
    [this.champion, this.current, this.candidate] = [0, 1, 2].map(() => new Plan(protocol, setup));
    this.mutation.scramble(this.candidate);
    player.begin(this.candidate);
  }

  get failed(): boolean {
    return this.best?.failure !== undefined;
  }

  /** Searches for a moment, but not past this many runs in all. */
  advance(runs: number): void {
    const { player } = this;
    for (const work = player.work + WORK_AT_ONCE; this.runs < runs && !this.failed; this.runs++) {
      player.play(work);
      if (player.ending === "playing" || (player.ending === "barred" && player.work >= work)) return;
      if (player.ending !== "barred") this.judge();
      if (this.best) this.propose();
      else this.mutation.scramble(this.candidate);
      player.begin(this.candidate);
    }
  }

  result(): Find {
    if (this.player.ending === "barred") {
      if (this.best) return this.best;
      const { name } = this.player.machine.protocol;
      throw new CoppiceError("LIMIT", `${name}'s mayStart allowed none of the starts that the search tried`);
    }
    const unfinished = { execution: this.player.execution(), converged: false };
    return this.best && mostTellingFirst(this.best, unfinished) <= 0 ? this.best : unfinished;
  }

  private judge(): void {
    const { ending, moves } = this.player;
    const failure = ending === "deadlock" || ending === "livelock" || ending === "property" ? ending : undefined;
    if (failure || !this.best || moves > this.longest) {
      this.best = { execution: this.player.execution(), converged: ending === "converged", failure };
      this.longest = Math.max(this.longest, moves);
      this.champion.copy(this.candidate);
    }
    const heat = HOT * (COLD / HOT) ** ((this.runs - this.roundStart) / this.roundRuns);
    if (moves < this.currentMoves * (1 + heat * Math.log(this.random.unit()))) return;
    [this.current, this.candidate] = [this.candidate, this.current];
    this.currentMoves = moves;
  }

  private propose(): void {
    const { candidate, mutation } = this;
    if (this.runs - this.roundStart < this.roundRuns) {
      candidate.copy(this.current);
      mutation.mutate(candidate, this.player.moveCounts);
      return;
    }
    this.roundStart = this.runs;
    this.roundRuns = Math.min(this.roundRuns * ROUND_GROWTH, MOST_ROUND_RUNS * this.player.moveCounts.length);
    this.currentMoves = 0;
    if (++this.round % 2 === 0) mutation.scramble(candidate);
    else candidate.copy(this.champion);
  }
}
