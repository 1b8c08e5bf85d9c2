import type { Protocol } from "../../../model/protocol.js";
import { guarded } from "../../../model/protocol-fault.js";
import type { Setup } from "../../../model/setup.js";
import type { Random } from "../../../random.js";
import type { DaemonName, Length } from "../options.js";
import { Annealing } from "./annealing.js";
import { Beam, suitsBeam } from "./beam.js";
import { Endgame, hasEndgame } from "./endgame.js";
import { type Find, mostTelling } from "./find.js";
import { Player } from "./player.js";

/** The beam's work for each unit of the annealing's, while it is ahead and while it is just behind. */
const AHEAD = 6;
const BEHIND = 0.25;

/** The search under one assignment of the constants: annealing forwards, and a beam backwards. It needs no clock. */
export class Search {
  readonly assignment: number;
  private readonly player: Player;
  private readonly annealing: Annealing;
  private readonly beam: Beam | undefined;
  private beamWork = 0;

  constructor(
    protocol: Protocol,
    setup: Setup,
    assignment: number,
    daemon: DaemonName,
    measure: Length,
    random: Random,
  ) {
    // The endgame and the beam need a daemon that may move one node at a time, and a state that decides what can follow.
    const isStepwise = !protocol.randomized && daemon !== "synchronous" && daemon !== "maximal";
    const endgame = isStepwise && hasEndgame(setup, measure) ? new Endgame(protocol, setup, measure) : undefined;
    const player = new Player(protocol, setup, daemon, measure, endgame?.table);
    const beam =
      isStepwise && suitsBeam(protocol, setup, measure) ? new Beam(protocol, setup, player.tour, random) : undefined;
    this.assignment = assignment;
    this.player = player;
    this.beam = beam;
    this.annealing = guarded(player.machine, () => new Annealing(player, random, endgame, beam?.addEnd.bind(beam)));
  }

  get runs(): number {
    return this.annealing.runs;
  }

  get best(): Find | undefined {
    return mostTelling([this.annealing.best, this.beam?.best]);
  }

  /** Searches for a moment, and returns how many runs it made, which is at most `runs`. */
  advance(runs: number): number {
    const { player, annealing, beam } = this;
    const [runsBefore, workBefore] = [annealing.runs, annealing.work];
    guarded(player.machine, () => annealing.advance(runsBefore + runs));
    if (beam) {
      const { best } = this;
      // On some protocols the beam gets nowhere, so the further behind it is, the less it works.
      const share = best && beam.best ? Math.min(1, beam.best.length / (best.length || 1)) : 1;
      this.beamWork += (annealing.work - workBefore) * (best === beam.best ? AHEAD : BEHIND * share);
      guarded(beam.machine, () => beam.advance(this.beamWork, best?.length ?? 0));
    }
    return annealing.runs - runsBefore;
  }

  /** The best, or the execution under way if that says more. */
  result(): Find | undefined {
    const { player } = this;
    const unfinished = player.ending !== "barred" && { execution: player.execution(), length: player.length };
    return mostTelling([this.best, unfinished ? { ...unfinished, converged: false } : undefined]);
  }
}
