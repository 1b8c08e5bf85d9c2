import type { Random } from "../../../random.js";
import type { Execution } from "../execution.js";
import type { Endgame } from "./endgame.js";
import type { Find } from "./find.js";
import { type Focus, Mutation } from "./mutation.js";
import { Plan } from "./plan.js";
import type { Player } from "./player.js";

const WORK_AT_ONCE = 1 << 15;
const FIRST_RUNS = 100;
const GROWTH = 1.5;
/** Past this many runs for each node, a fresh start gains more than slower cooling. */
const MOST_RUNS = 500;
const MOST_SCOUT_RUNS = 300;
/** The share of an execution's length that a change may typically lose and be kept, as a descent begins and ends. */
const HOT = 0.006;
const COLD = 0.001;
/** A further phase must add this share, since each later change then acts on less of the execution. */
const PHASE_GAIN = 0.02;
/** Plain descents come this much more often while the best of all is from one. */
const PLAIN_LAPS = 3;

/** One stretch of annealing, from a random plan, from the best that the scouts found, or from the best of all. */
interface Descent {
  readonly from: "scratch" | "scouts" | "champion";
  readonly focus: Focus;
  readonly runs: number;
}

/**
 * The worst cases are often a regular start with a regular daemon, where either is poor without the other. So scouts
 * first hold one of them still and fit the other to it. Descents grow longer, so that any budget suits some of them.
 */
function* descents(nodes: number, leader: () => Focus): Iterator<Descent, never> {
  for (let runs = FIRST_RUNS; ; runs = Math.min(runs * GROWTH, MOST_RUNS * nodes)) {
    const scoutRuns = Math.min(runs / 3, MOST_SCOUT_RUNS);
    for (let scout = 0; scout * scoutRuns < runs; scout++) {
      yield { from: "scratch", focus: (["start", "daemon", "both"] as const)[scout % 3], runs: scoutRuns };
    }
    yield { from: "scouts", focus: "both", runs: runs / 4 };
    yield { from: "scouts", focus: "details", runs };
    for (let lap = 0; lap < (leader() === "plain" ? PLAIN_LAPS : 1); lap++) {
      yield { from: "scratch", focus: "plain", runs };
      yield { from: "champion", focus: "plain", runs };
    }
  }
}

/** Simulated annealing over plans. */
export class Annealing {
  runs = 0;
  private longest = 0;
  best: Find | undefined;
  private readonly player: Player;
  private readonly endgame: Endgame | undefined;
  private followed: Find | undefined;
  private readonly onEnd: ((execution: Execution) => void) | undefined;
  private readonly random: Random;
  private readonly mutation: Mutation;
  private readonly champion: Plan;
  /** Of the descent that found the champion. */
  private leader: Focus = "details";
  private readonly scouted: Plan;
  private scoutedScore = 0;
  private current: Plan;
  private currentScore = 0;
  private candidate: Plan;
  private readonly descents: Iterator<Descent, never>;
  private descent: Descent;
  private descentBegan = 0;
  /** A short execution can lose nothing less than a large share, so some descents run hotter. */
  private warmth = 1;

  /** `onEnd` is given each converged execution that is the longest so far. */
  constructor(player: Player, random: Random, endgame?: Endgame, onEnd?: (execution: Execution) => void) {
    const { protocol, setup } = player.machine;
    this.player = player;
    this.endgame = endgame;
    this.onEnd = onEnd;
    this.random = random;
    this.mutation = new Mutation(
      player.machine,
      player.tour,
      random,
      player.daemon === "independent" || player.daemon === "distributed",
    );
    [this.champion, this.scouted, this.current, this.candidate] = [0, 1, 2, 3].map(() => new Plan(protocol, setup));
    this.descents = descents(setup.layout.nodes, () => this.leader);
    this.descent = this.descents.next().value;
    this.mutation.scramble(this.candidate, this.descent.focus);
    player.begin(this.candidate);
  }

  get work(): number {
    return this.player.work + (this.endgame?.work ?? 0);
  }

  /** Searches for a moment, but not past this many runs in all. */
  advance(runs: number): void {
    const { player } = this;
    this.solveEndgame();
    for (const work = player.work + WORK_AT_ONCE; this.runs < runs && !this.best?.failure; this.runs++) {
      player.play(work);
      if (player.ending === "playing" || (player.ending === "barred" && player.work >= work)) return;
      if (player.ending !== "barred" && player.ending !== "unfair") this.judge();
      if (this.best) this.propose();
      else this.mutation.scramble(this.candidate, this.descent.focus);
      player.begin(this.candidate);
    }
  }

  private solveEndgame(): void {
    const { endgame, best, player } = this;
    if (!endgame || endgame.isSpent || !best?.converged) return;
    // Leaving an execution loses only the states on the stack.
    if (best !== this.followed) endgame.follow(best.execution);
    else if (endgame.isIdle && player.ending === "playing") endgame.follow(player.execution());
    this.followed = best;
    endgame.advance(endgame.work + WORK_AT_ONCE * endgame.worth);
  }

  private judge(): void {
    const { ending, length, score } = this.player;
    const failure = ending === "deadlock" || ending === "livelock" || ending === "property" ? ending : undefined;
    if (failure || !this.best || length > this.longest) {
      this.best = { execution: this.player.execution(), length, converged: ending === "converged", failure };
      this.longest = Math.max(this.longest, length);
      this.champion.copy(this.candidate);
      this.leader = this.descent.focus;
      if (this.best.converged) this.onEnd?.(this.best.execution);
    }
    if (score > this.scoutedScore) {
      this.scoutedScore = score;
      this.scouted.copy(this.candidate);
    }
    const heat = this.warmth * HOT * (COLD / HOT) ** ((this.runs - this.descentBegan) / this.descent.runs);
    if (score < this.currentScore * (1 + heat * Math.log(this.random.unit()))) return;
    const isSplit = this.candidate.phases.length > this.current.phases.length;
    if (isSplit && score < this.currentScore * (1 + PHASE_GAIN)) return;
    [this.current, this.candidate] = [this.candidate, this.current];
    this.currentScore = score;
  }

  private propose(): void {
    const { candidate, mutation, descent } = this;
    if (this.runs - this.descentBegan < descent.runs) {
      candidate.copy(this.current);
      mutation.mutate(candidate, this.player, descent.focus);
      return;
    }
    this.descent = this.descents.next().value;
    this.descentBegan = this.runs;
    this.warmth = Math.max(1, this.random.unit() / (2 * HOT * Math.max(1, this.longest)));
    this.currentScore = 0;
    if (descent.from === "champion") this.scoutedScore = 0;
    if (this.descent.from === "scratch") mutation.scramble(candidate, this.descent.focus);
    else candidate.copy(this.descent.from === "scouts" ? this.scouted : this.champion);
  }
}
