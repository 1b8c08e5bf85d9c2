import TinyQueue from "tinyqueue";
import { usage } from "../../errors.js";
import { edgeCount, type Graph } from "../../graph/graph.js";
import { nodeLookup, quoted } from "../../graph/names.js";
import { shardOf } from "../../graph/partition.js";
import { checkKnown } from "../../known-options.js";
import { checkDelay, type Delay, drawDelay } from "../../model/actors/delay.js";
import type { SystemFault } from "../../model/actors/steps.js";
import { Random } from "../../random.js";

type Name = string | number;

/** A fault at a set time. As text it is `KIND:NODE,NODE...@MS`: `crash:a@100`, `remove-edge:a,b@50` or `heal@200`. */
export interface ScriptedFault {
  readonly kind: SystemFault["kind"];
  readonly at: number;
  /** Names: the nodes to strike, the two ends of an edge, or one side of a partition. */
  readonly nodes?: readonly Name[];
  /** Those of an added edge. */
  readonly constants?: Readonly<Record<string, number>>;
}

/** The faults of a run. Rates are per second of virtual time. */
export interface FaultPlan {
  readonly faults?: readonly (ScriptedFault | string)[];
  /** The rate at which each node crashes. It restarts after `downtime`, with its durable state. */
  readonly churn?: number;
  /** The rate at which each node leaves. A fresh one takes its place after `downtime`. */
  readonly turnover?: number;
  /** The rate at which each edge goes. It is back after `downtime`. */
  readonly edgeChurn?: number;
  /** The rate at which the nodes are split in two at random. They heal after `downtime`. */
  readonly partitions?: number;
  /** In milliseconds, given as a delay is. Default: 1000. */
  readonly downtime?: Delay;
  /** The virtual time from which the rates are 0. Default: the end of the run. */
  readonly calmAfter?: number;
}

export type TimedFault = SystemFault & { readonly time: number };

type Due<Own, Planned = TimedFault> = Planned | (Own & { readonly time: number });

/** Faults of a host's own kinds, which the schedule only puts in order. */
export interface OwnFaults<Own> {
  readonly timed: readonly (Own & { readonly time: number })[];
  /** It comes again after every downtime, until the calm. */
  readonly recurring?: Own;
}

interface Item<Own> {
  readonly time: number;
  readonly order: number;
  /** Returns the fault, unless what it would strike is already struck. */
  readonly take: () => SystemFault | Own | undefined;
}

/** What a random fault strikes, and the two steps of its episode. */
type Episode = readonly [victim: string | number, begin: SystemFault, end: SystemFault];

const NODE_FAULTS = ["crash", "restart", "leave", "join", "pause", "resume"] as const;
const KINDS = [...NODE_FAULTS, "add-edge", "remove-edge", "partition", "heal"];

export function checkTime(name: string, value: number): number {
  return typeof value === "number" && value >= 0
    ? value
    : usage(`${name} must be a number of at least 0, not ${value}`);
}

/** Takes `KIND:NODES@TIME` apart. The nodes and the time may be left out. */
export function parseFault(text: string): { kind: string; nodes?: string[]; at?: number } {
  const [, kind, names, at] = text.trim().match(/^([\w-]+)(?::(.+?))?(?:@([^@]+))?$/) ?? [];
  if (!kind) usage(`a fault is written KIND:NODE@TIME, as in crash:a@100, not ${quoted(text)}`);
  return { kind: kind.toLowerCase(), nodes: names?.split(","), at: at === undefined ? at : Number(at) };
}

function parse(text: string): ScriptedFault {
  const fault = parseFault(text);
  if (fault.at === undefined) usage(`a fault is written KIND:NODE@MS, as in crash:a@100, not ${quoted(text)}`);
  return fault as ScriptedFault;
}

function resolve(given: ScriptedFault | string, indexOf: (name: string) => number): TimedFault[] {
  const fault = typeof given === "string" ? parse(given) : given;
  checkKnown("a fault", fault, ["kind", "at", "nodes", "constants"]);
  const { kind, constants } = fault;
  if (!KINDS.includes(kind)) usage(`there is no fault called ${kind}: give one of ${KINDS.join(", ")}`);
  const time = checkTime(`the time of ${kind}`, Number.isFinite(fault.at) ? fault.at : Number.NaN);
  const nodes = Array.from(fault.nodes ?? [], String).map((name) => {
    const node = indexOf(name);
    return node >= 0 ? node : usage(`${kind}: the graph has no node ${quoted(name)}`);
  });
  if (kind === "heal")
    return nodes.length === 0 ? [{ kind, time }] : usage("heal ends every partition, and takes no nodes");
  if (kind === "add-edge" || kind === "remove-edge") {
    const [node, peer] = nodes;
    if (nodes.length !== 2 || node === peer) usage(`${kind} needs two different nodes`);
    return [{ kind, node, peer, ...(constants && { constants }), time }];
  }
  if (nodes.length === 0) usage(`${kind} needs at least one node`);
  return kind === "partition" ? [{ kind, nodes, time }] : nodes.map((node) => ({ kind, node, time }));
}

/** A run's faults in order of time. They follow from the plan and the seed alone, so every thread can work them out. */
export class FaultSchedule<Own extends object = never, Planned = TimedFault> {
  private readonly queue = new TinyQueue<Item<Own>>(
    [],
    (one, other) => one.time - other.time || one.order - other.order,
  );
  private readonly struck = new Set<Episode[0]>();
  private readonly random: Random;
  private readonly downtime: () => number;
  private readonly calmAfter: number;
  private added = 0;
  private upcoming: Due<Own> | undefined;

  constructor(plan: FaultPlan & { readonly until?: number }, graph: Graph, seed: number, own?: OwnFaults<Own>) {
    const random = new Random(seed, "fault schedule");
    const downtime = checkDelay(plan.downtime ?? 1000);
    const draws = { draw: (): number => random.unit() };
    this.random = random;
    this.downtime = (): number => (typeof downtime === "number" ? downtime : drawDelay(downtime, draws));
    this.calmAfter = checkTime("calmAfter", plan.calmAfter ?? plan.until ?? Number.POSITIVE_INFINITY);
    if (!Array.isArray(plan.faults ?? [])) usage('faults must be a list, such as ["crash:a@100"]');
    const indexOf = plan.faults && nodeLookup(graph);
    for (const fault of plan.faults ?? []) {
      for (const timed of resolve(fault, indexOf as (name: string) => number)) this.add(timed.time, () => timed);
    }
    for (const fault of own?.timed ?? []) this.add(fault.time, () => fault);
    if (own?.recurring) this.recur(own.recurring, 0);
    const nodeEpisode = (begin: "crash" | "leave", end: "restart" | "join"): Episode => {
      const node = random.below(graph.nodes);
      return [node, { kind: begin, node }, { kind: end, node }];
    };
    this.repeat("churn", plan.churn, graph.nodes, () => nodeEpisode("crash", "restart"));
    this.repeat("turnover", plan.turnover, graph.nodes, () => nodeEpisode("leave", "join"));
    this.repeat("edgeChurn", plan.edgeChurn, edgeCount(graph), () => edgeEpisode(graph, random));
    this.repeat("partitions", plan.partitions, Math.min(1, graph.nodes - 1), () => {
      const nodes = [
        ...random
          .permutation(graph.nodes)
          .slice(0, 1 + random.below(graph.nodes - 1))
          .sort(),
      ];
      return ["partition", { kind: "partition", nodes }, { kind: "heal" }];
    });
    this.take();
  }

  /** When the next fault comes: Infinity if none does. */
  get nextTime(): number {
    return this.upcoming?.time ?? Number.POSITIVE_INFINITY;
  }

  take(): Due<Own, Planned> {
    const taken = this.upcoming as Due<Own, Planned>;
    this.upcoming = undefined;
    while (!this.upcoming && this.queue.length > 0) {
      const { time, take } = this.queue.pop() as Item<Own>;
      const fault = take();
      this.upcoming = fault && { ...fault, time };
    }
    return taken;
  }

  private add(time: number, take: Item<Own>["take"]): void {
    this.queue.push({ time, order: this.added++, take });
  }

  private recur(fault: Own, last: number): void {
    const time = last + Math.max(1, this.downtime());
    if (time >= this.calmAfter) return;
    this.add(time, () => {
      this.recur(fault, time);
      return fault;
    });
  }

  /** A Poisson process over `victims` things, each struck at `rate`. */
  private repeat(name: string, rate: number = 0, victims: number, choose: () => Episode): void {
    if (checkTime(name, Number.isFinite(rate) ? rate : Number.NaN) === 0 || victims === 0) return;
    if (this.calmAfter === Number.POSITIVE_INFINITY) usage(`${name} never lets a run end: give until or calmAfter`);
    const after = (last: number): void => {
      const time = last - (1000 * Math.log(1 - this.random.unit())) / (rate * victims);
      if (time >= this.calmAfter) return;
      this.add(time, () => {
        after(time);
        return this.begin(choose(), time);
      });
    };
    after(0);
  }

  private begin([victim, begin, end]: Episode, time: number): SystemFault | undefined {
    if (this.struck.has(victim)) return undefined;
    this.struck.add(victim);
    this.add(time + this.downtime(), () => {
      this.struck.delete(victim);
      return end;
    });
    return begin;
  }
}

function edgeEpisode({ offsets, targets }: Graph, random: Random): Episode {
  const edge = random.below(targets.length);
  const [node, peer] = [shardOf(offsets, edge), targets[edge]].sort((one, other) => one - other);
  return [`${node} ${peer}`, { kind: "remove-edge", node, peer }, { kind: "add-edge", node, peer }];
}

/** So many faults of each kind, each at the point that `draw` gives. A point may be a time, or a measure of progress. */
export function spreadFaults<Kind extends string>(
  graph: Graph,
  kinds: readonly Kind[],
  counts: Readonly<Partial<Record<NoInfer<Kind>, number>>>,
  draw: () => number,
): FaultSchedule<{ readonly episode: Kind }, never> {
  const timed = kinds.flatMap((episode) =>
    Array.from({ length: counts[episode] ?? 0 }, () => ({ episode, time: draw() })),
  );
  return new FaultSchedule({}, graph, 0, { timed });
}
