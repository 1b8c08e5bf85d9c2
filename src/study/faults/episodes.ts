// Pauses, partitions, crashes and churn. They aim at the controller and at holders, where they can do most harm.

import type { Monitor } from "./monitor.js";
import { DIRECTORY, type SimulatedSession } from "./session.js";

export const EPISODE_KINDS = ["pauses", "partitions", "crashes", "churn", "lostWrites"] as const;
type EpisodeKind = (typeof EPISODE_KINDS)[number];

const LONGEST_LEASES = 2.5;

export class Episodes {
  /** How many have begun and not ended. */
  running = 0;
  private readonly session: SimulatedSession;
  private splits = 0;
  private readonly departed = new Set<number>();

  constructor(private readonly monitor: Monitor) {
    this.session = monitor.session;
  }

  begin(kind: EpisodeKind): void {
    const { session } = this;
    const { network, leaseMs } = session;
    const end = this[kind]();
    this.running++;
    network.at(network.now + LONGEST_LEASES * leaseMs * session.random.unit(), (): void => {
      end();
      this.running--;
    });
  }

  private victim(): number {
    const { session, applications, controller } = this.monitor;
    const holders = [...applications.turns.values()].filter(({ grant }) => grant).map(({ member }) => member);
    const aim = session.random.below(3);
    const chosen = aim === 0 ? controller : aim === 1 && holders[session.random.below(holders.length || 1)];
    return chosen && session.members.includes(chosen) ? chosen : session.anyMember();
  }

  private pauses(): () => void {
    const { network } = this.session;
    const id = this.session.chance(0.15) ? DIRECTORY : this.victim();
    if (network.isUp(id)) this.monitor.note("pause");
    network.pause(id);
    return (): void => network.resume(id);
  }

  /** Cuts off one member, or a random side, or a member from all but the directory, or one link in one direction. */
  private partitions(): () => void {
    const { session } = this;
    const { network } = session;
    const id = this.victim();
    const shape = session.random.below(4);
    if (shape === 0) network.partition([id]);
    else if (shape === 1) network.partition([DIRECTORY, ...session.members].filter(() => session.chance(0.5)));
    else if (shape === 2) network.partition(session.chance(0.5) ? [id, DIRECTORY] : [DIRECTORY]);
    else network.cut(id, session.chance(0.3) ? DIRECTORY : session.anyMember());
    this.monitor.note("partition");
    this.splits++;
    return (): void => {
      if (--this.splits === 0) network.heal();
      if (this.monitor.applications.workload.varied && session.chance(0.4)) this.resetLinks(id);
    };
  }

  /** As a host does when it has given a peer up: all that was waiting to be resent is lost. */
  private resetLinks(id: number): void {
    const { session } = this;
    for (const other of session.members) {
      const [from, to] = session.chance(0.5) ? [id, other] : [other, id];
      if (other === id) continue;
      session.later(from, 0, (): void => {
        this.monitor.note("link reset");
        session.network.resetLink(from, to);
      });
    }
  }

  private crashes(): () => void {
    const { session } = this;
    const blackout = this.monitor.applications.workload.varied && session.chance(0.1);
    const victims = blackout ? [...session.members] : this.processOf(this.victim());
    return this.replace(victims, (id: number): void => {
      this.monitor.note(id === this.monitor.controller ? "crash of the controller" : "crash");
      session.network.crash(id);
      this.monitor.applications.forget(id);
    });
  }

  private processOf(id: number): number[] {
    const { members, processes } = this.session;
    return members.filter((other) => processes.get(other) === processes.get(id));
  }

  /** With its members paused, and a newcomer the first to come, the session gets a rival epoch. */
  private lostWrites(): () => void {
    const { session } = this;
    const { network } = session;
    const paused = session.chance(0.5) ? [...session.members] : [];
    for (const id of paused) network.pause(id);
    session.lostWrites = true;
    this.monitor.note("lost writes");
    const writes = session.chance(0.5) ? Number.POSITIVE_INFINITY : 1 + session.random.below(3);
    network.input(DIRECTORY, { type: "lose", writes } as never);
    if (paused.length > 0) this.crashes()();
    return (): void => {
      for (const id of paused) network.resume(id);
    };
  }

  private churn(): () => void {
    const { session } = this;
    const embedded = session.isEmbedded;
    // An embedded session ends with its opener, and its other members stay as hops for as long as they are needed.
    const id = embedded ? session.members[1 + session.random.below(session.members.length - 1)] : this.victim();
    return this.replace([id], (): void => {
      this.monitor.note("leave");
      session.later(id, 0, (): void => session.give(id, { type: "leave", forGood: !embedded }));
    });
  }

  private replace(victims: number[], remove: (id: number) => void): () => void {
    const { session, departed } = this;
    const present = victims.filter((id) => !departed.has(id));
    for (const id of present) {
      departed.add(id);
      remove(id);
    }
    return (): void => {
      for (const id of present) this.monitor.employ(session.join(session.nodes.get(id) as number));
    };
  }
}
