// Pauses, partitions, crashes and churn. They aim at the controller and at holders, where they can do most harm.

import type { FloorFaults } from "../floor/options.js";
import type { Monitor } from "./monitor.js";
import { DIRECTORY, type World } from "./world.js";

const kinds = ["pauses", "partitions", "crashes", "churn"] as const;
type EpisodeKind = (typeof kinds)[number];

const LONGEST_LEASES = 2.5;

/** Each episode, with how far into the run it starts, from 0 to 1. */
export function planEpisodes({ random }: World, faults: FloorFaults = {}): [kind: EpisodeKind, share: number][] {
  return kinds
    .flatMap((kind) => Array.from({ length: faults[kind] ?? 0 }, (): [EpisodeKind, number] => [kind, random.unit()]))
    .sort(([, one], [, other]) => one - other);
}

export class Episodes {
  /** How many have begun and not ended. */
  running = 0;
  private readonly monitor: Monitor;
  private readonly world: World;
  private splits = 0;
  private readonly departed = new Set<number>();

  constructor(monitor: Monitor) {
    this.monitor = monitor;
    this.world = monitor.world;
  }

  begin(kind: EpisodeKind): void {
    const { world } = this;
    const { network, leaseMs } = world;
    const end = this[kind]();
    this.running++;
    network.at(network.now + LONGEST_LEASES * leaseMs * world.random.unit(), (): void => {
      end();
      this.running--;
    });
  }

  private victim(): number {
    const { world, applications, controller } = this.monitor;
    const holders = [...applications.turns.values()].filter(({ grant }) => grant).map(({ member }) => member);
    const aim = world.random.below(3);
    const chosen = aim === 0 ? controller : aim === 1 && holders[world.random.below(holders.length || 1)];
    return chosen && world.members.includes(chosen) ? chosen : world.anyMember();
  }

  private pauses(): () => void {
    const { network } = this.world;
    const id = this.world.chance(0.15) ? DIRECTORY : this.victim();
    if (network.isUp(id)) this.monitor.note("pause");
    network.pause(id);
    return (): void => network.resume(id);
  }

  /** Cuts off one member, or a random side, or a member from all but the directory, or one link in one direction. */
  private partitions(): () => void {
    const { world } = this;
    const { network } = world;
    const id = this.victim();
    const shape = world.random.below(4);
    if (shape === 0) network.partition([id]);
    else if (shape === 1) network.partition([DIRECTORY, ...world.members].filter(() => world.chance(0.5)));
    else if (shape === 2) network.partition(world.chance(0.5) ? [id, DIRECTORY] : [DIRECTORY]);
    else network.cut(id, world.chance(0.3) ? DIRECTORY : world.anyMember());
    this.monitor.note("partition");
    this.splits++;
    return (): void => {
      if (--this.splits === 0) network.heal();
      if (this.monitor.applications.workload.varied && world.chance(0.4)) this.resetLinks(id);
    };
  }

  /** As a host does when it has given a peer up: all that was waiting to be resent is lost. */
  private resetLinks(id: number): void {
    const { world } = this;
    for (const other of world.members) {
      const [from, to] = world.chance(0.5) ? [id, other] : [other, id];
      if (other === id) continue;
      world.later(from, 0, (): void => {
        this.monitor.note("link reset");
        world.network.resetLink(from, to);
      });
    }
  }

  private crashes(): () => void {
    const { world } = this;
    const blackout = this.monitor.applications.workload.varied && world.chance(0.1);
    const victims = blackout ? [...world.members] : [this.victim()];
    return this.replace(victims, (id: number): void => {
      this.monitor.note(id === this.monitor.controller ? "crash of the controller" : "crash");
      world.network.crash(id);
      this.monitor.applications.forget(id);
    });
  }

  private churn(): () => void {
    const { world } = this;
    const embedded = world.isEmbedded;
    // An embedded session ends with its opener, and its other members stay as hops for as long as they are needed.
    const id = embedded ? world.members[1 + world.random.below(world.members.length - 1)] : this.victim();
    return this.replace([id], (): void => {
      this.monitor.note("leave");
      world.later(id, 0, (): void => world.give(id, { type: "leave", forGood: !embedded }));
    });
  }

  private replace(victims: number[], remove: (id: number) => void): () => void {
    const { world, departed } = this;
    const present = victims.filter((id) => !departed.has(id));
    for (const id of present) {
      departed.add(id);
      remove(id);
    }
    return (): void => {
      for (const id of present) this.monitor.employ(world.join(world.nodes.get(id) as number));
    };
  }
}
