// The members and the directory of one simulated session, on a virtual network.
import { degreeOf } from "../../graph/graph.js";
import { breadthFirstParents } from "../../graph/search.js";
import { INPUT } from "../../model/actors/context.js";
import { checkDelay, longDelay } from "../../model/actors/delay.js";
import { directory } from "../../protocols/membership/directory.js";
import {
  type MemberConfig,
  type MemberState,
  type MemberTypes,
  member,
  memberConfig,
} from "../../protocols/membership/member.js";
import { mix, Random, seedKey, unitOf } from "../../random.js";
import { VirtualNetwork } from "../../runtime/actors/network.js";
import type { NetworkFaults, NetworkOptions } from "../../runtime/actors/virtual/options.js";
import type { Scenario } from "./scenario.js";

/** The directory is the first actor, and every later one is a member. */
export const DIRECTORY = 0;
const SLACK = 5;
const WALL_ORIGIN = 1e15;
const STALE_READS = 0.2;
const EMBEDDED_LEASE_MS = 1000;

function networkFaults({ faults, floor, seed }: Scenario): NetworkFaults | undefined {
  if (faults === undefined || floor.leaseMs === undefined) return undefined;
  const { loss, duplication, reordering, drift = 0 } = faults;
  const key = seedKey(seed, "drift");
  // Half the clocks are at one extreme or the other, where the margins are tested.
  const share = (id: number): number => Math.max(-1, Math.min(1, 4 * unitOf(mix(key, id)) - 2));
  return { loss, duplication, reordering, drift: (id: number): number => drift * share(id) };
}

export class SimulatedSession {
  readonly network: VirtualNetwork<MemberState, MemberTypes>;
  readonly random: Random;
  readonly config: MemberConfig;
  /** The member that now stands for each node of the scenario's graph, and the node of every member so far. */
  readonly members: number[] = [];
  readonly nodes = new Map<number, number>();
  readonly processes = new Map<number, number>();
  readonly parents: Int32Array;
  /** Nothing fails and nobody steals, so the bound on overtaking applies and no hold may be lost. */
  readonly isCalm: boolean;
  readonly isEmbedded: boolean;
  /** Members only crash or leave, and leases are long beside the authority, so no other member may lose a hold. */
  readonly losesNothing: boolean;
  /** The directory has forgotten a write, so from now on only fences are sure to protect. */
  lostWrites = false;
  /** The unit of episodes and of patience. An embedded session has no lease, and is given one for that. */
  readonly leaseMs: number;
  /** A time that nearly every message stays under. */
  readonly linkMs: number;

  constructor(
    private readonly scenario: Scenario,
    hooks: Pick<NetworkOptions<MemberTypes>, "onEvent" | "onSend">,
  ) {
    const { seed, graph, delay, floor } = scenario;
    this.isCalm = scenario.faults === undefined && !scenario.workload.varied;
    const { loss, pauses, partitions, lostWrites } = scenario.faults ?? {};
    const hasSlack = (floor.leaseMs ?? Number.POSITIVE_INFINITY) >= SLACK * (floor.authorityMs ?? floor.leaseMs ?? 0);
    this.losesNothing = this.isCalm || (hasSlack && !(loss || pauses || partitions || lostWrites));
    this.isEmbedded = floor.leaseMs === undefined;
    this.leaseMs = floor.leaseMs ?? EMBEDDED_LEASE_MS;
    this.linkMs = longDelay(checkDelay(delay)) || 1;
    this.random = new Random(seed, "episodes");
    this.parents = breadthFirstParents(graph);
    const degree = Math.max(1, ...this.parents.map((_, node) => degreeOf(graph, node) - Math.sign(node)));
    // A crashed member keeps its place for a while, and its replacement needs another.
    const wallMicros = (): number => Math.floor(WALL_ORIGIN + this.network.now * 1000);
    this.config = memberConfig(DIRECTORY, { ...floor, wallMicros }, { degree, height: 4 * graph.nodes });
    const faults = networkFaults(scenario);
    this.network = new VirtualNetwork(member, { size: 0, seed, delay, faults, ...hooks });
    this.network.spawn(directory, { staleReads: faults ? STALE_READS : 0 });
  }

  /** Starts a new member for a node. */
  join(node: number): number {
    const { sharing = 0, longerLeases = 0 } = this.scenario;
    const shares = this.members.length > 0 && this.chance(sharing);
    const process = (shares && this.processes.get(this.anyMember())) || this.network.size;
    const leaseMs = this.config.floor.leaseMs * (this.chance(longerLeases) ? 2 : 1);
    const id = this.network.spawn(member, { ...this.config, floor: { ...this.config.floor, process, leaseMs } });
    this.processes.set(id, process);
    this.network.input(id, { type: "role", role: { moderator: true } });
    this.network.input(id, { type: "bind", near: this.members[this.parents[node]] });
    this.members[node] = id;
    this.nodes.set(id, node);
    return id;
  }

  /** Runs an application's action when its time has come and its member is not paused; never, if that has crashed. */
  later(id: number, afterMs: number, action: () => void): void {
    const { network } = this;
    network.at(network.now + afterMs, (): void => {
      if (network.isPaused(id)) this.later(id, this.leaseMs / 20, action);
      else if (network.isUp(id)) action();
    });
  }

  /** Gives a member an input at once, so that nothing comes between it and what the checker is told. */
  give(id: number, input: MemberTypes["input"]): void {
    this.network.step(INPUT, id, id, input);
  }

  chance(probability: number): boolean {
    return this.random.unit() < probability;
  }

  exponential(mean: number): number {
    return -Math.log(1 - this.random.unit()) * mean;
  }

  anyMember(): number {
    return this.members[this.random.below(this.members.length)];
  }
}
