import { shardOfActor } from "./residents.js";

export const MODELLED_SHARDS = [16, 64] as const;
const MOST = 64;

/** The speed-up that the windows' work would allow, if each handler cost the same and meeting cost nothing. */
export interface ModelledSpeedUp {
  readonly shards: number;
  readonly speedUp: number;
}

/** Counts each window's handlers by the shard that would run them, were there more shards. */
export class WindowLoads {
  private readonly nodes: number;
  private readonly counts = new Float64Array(MOST);
  /** Summed over the windows: all the handlers, and those of the busiest shard. */
  private total = 0;
  private readonly busiest = MODELLED_SHARDS.map(() => 0);

  constructor(nodes: number) {
    this.nodes = nodes;
  }

  note(id: number): void {
    this.counts[shardOfActor(id, this.nodes, MOST)]++;
    this.total++;
  }

  closeWindow(): void {
    const { counts } = this;
    for (const [nth, shards] of MODELLED_SHARDS.entries()) {
      let most = 0;
      for (let part = 0, load = 0; part < MOST; part++) {
        load = counts[part] + (part % (MOST / shards) === 0 ? 0 : load);
        most = Math.max(most, load);
      }
      this.busiest[nth] += most;
    }
    counts.fill(0);
  }

  get speedUps(): ModelledSpeedUp[] {
    return MODELLED_SHARDS.map((shards, nth) => ({ shards, speedUp: this.total / this.busiest[nth] }));
  }
}
