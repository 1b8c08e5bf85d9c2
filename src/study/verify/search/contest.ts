import type { Random } from "../../../random.js";
import { type Find, mostTelling } from "./find.js";
import type { Search } from "./search.js";

export interface AssignedFind extends Find {
  readonly assignment: number;
}

const FIRST_TRIAL_RUNS = 200;
const GROWTH = 4;

/** Gives each assignment of the constants a trial, lap after longer lap, and half the time to the one that did best. */
export class Contest {
  runs = 0;
  best: AssignedFind | undefined;
  private readonly begin: (assignment: number) => Search;
  private readonly order: Int32Array;
  private leader: Search;
  private challenger: Search | undefined;
  private trials = 1;
  /** The most that a trial has found. */
  private record = 0;

  constructor(assignments: number, begin: (assignment: number) => Search, random: Random) {
    this.begin = begin;
    this.order = random.permutation(assignments);
    this.leader = begin(this.order[0]);
  }

  /** Searches for a moment, but not past this many runs in all. */
  advance(runs: number): void {
    const { order, leader } = this;
    this.runs += leader.advance(runs - this.runs);
    this.keep(leader, leader.best);
    if (order.length === 1) return;
    const challenger = this.challenger ?? this.begin(order[this.trials % order.length]);
    const trialRuns = FIRST_TRIAL_RUNS * GROWTH ** Math.floor(this.trials / order.length);
    this.runs += challenger.advance(Math.min(runs - this.runs, trialRuns - challenger.runs));
    this.keep(challenger, challenger.best);
    this.challenger = challenger.runs < trialRuns ? challenger : undefined;
    if (this.challenger) return;
    this.trials++;
    const length = challenger.best?.length ?? 0;
    if (length > this.record) [this.leader, this.record] = [challenger, length];
  }

  /** There is none if no start that was tried is allowed. */
  result(): AssignedFind | undefined {
    this.keep(this.leader, this.leader.result());
    return this.best;
  }

  private keep({ assignment }: Search, find: Find | undefined): void {
    this.best = mostTelling([this.best, find && { ...find, assignment }]);
  }
}
