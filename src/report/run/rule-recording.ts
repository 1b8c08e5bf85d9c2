import type { Graph } from "../../graph/graph.js";
import { edgesOf } from "../../graph/graph.js";
import { nodeLookup, nodeName } from "../../graph/names.js";
import type { Machine } from "../../model/machine.js";
import { noSuchPort } from "../../model/move-checks.js";
import { guarded, protocolFault } from "../../model/protocol-fault.js";
import { nameState } from "../../model/states.js";
import { holds, MachineSystem, outputsOf } from "../../model/system.js";
import type { CorruptionLine, EditLine, TraceHeader } from "../../runtime/trace/format.js";
import type { AuditedMove } from "../../runtime/trace/move-audit.js";
import type { RuleWatcher } from "../../runtime/trace/rule-audit.js";
import type { Look, Situation, Timeline } from "../browser/timeline.js";
import { Curves } from "./curves.js";
import { RuleGauges } from "./rule-gauges.js";
import { nameList, type Subject, TimelineRecorder } from "./timeline-recorder.js";
import { markTarget, shownValue } from "./values.js";

/** All that a report keeps of a rule protocol's replay. Its fields are set once the replay has begun. */
export class RuleRecording implements RuleWatcher, Subject {
  readonly readsNeighbors = true;
  readonly movesByWorker: number[] = [];
  header!: Pick<TraceHeader, "workers" | "seed">;
  machine!: Machine;
  gauges!: RuleGauges;
  curves!: Curves;
  byRule: number[] = [];
  private readonly recorder: TimelineRecorder;
  private indexOf!: (name: string) => number;
  private fields: string[] = [];
  private pointerFields: string[] = [];
  private moves = 0;

  /** `length` is the number of moves to expect. */
  constructor(length: number | undefined) {
    this.recorder = new TimelineRecorder(this, length);
  }

  begin(machine: Machine, { workers, seed, shards }: TraceHeader): void {
    const { fields, rules } = machine.protocol;
    this.header = { workers, seed };
    this.pointerFields = Object.keys(fields).filter((name) => fields[name] === "pointer");
    this.fields = Object.keys(fields).filter((name) => fields[name] !== "pointer");
    this.byRule = rules.map(() => 0);
    this.curves = new Curves(machine.setup.graph.nodes, () => ({
      x: this.moves,
      values: [...this.gauges.read(), ...this.byRule],
    }));
    guarded(machine, () => {
      this.adopt(machine);
      this.recorder.scene(machine.setup.graph, shards);
    });
  }

  step(moves: readonly AuditedMove[]): void {
    for (const { node, rule, state, worker } of moves) {
      this.movesByWorker[worker] = (this.movesByWorker[worker] ?? 0) + 1;
      this.byRule[rule]++;
      this.gauges.changed(node, state);
      this.recorder.touch(node, rule);
    }
    this.moves += moves.length;
    try {
      this.curves.advance(moves.length);
      this.recorder.step(moves.length);
    } catch (cause) {
      throw protocolFault(this.machine, cause);
    }
  }

  beforeFault(): void {
    guarded(this.machine, () => {
      this.recorder.flush();
      this.curves.sample();
    });
  }

  fault(machine: Machine, line: CorruptionLine | EditLine): void {
    const { recorder } = this;
    const [before, { graph }] = [this.machine.setup.graph, machine.setup];
    this.curves.markFault(this.moves);
    guarded(machine, () => {
      this.adopt(machine);
      if (recorder.isAbandoned) return;
      if (line.fault === "corrupt") {
        const names = line.nodes.map(({ node }) => node);
        recorder.fault(`${nameList(names)} corrupted`, names.map(this.indexOf), 0);
        return;
      }
      const [words, names] = editOf(line, before, graph);
      recorder.scene(
        graph,
        line.shards,
        words,
        names.map(this.indexOf).filter((node) => node >= 0),
      );
    });
  }

  lookOf(node: number): Look {
    const { machine, indexOf } = this;
    const { protocol, setup, state } = machine;
    const { offsets, targets } = setup.graph;
    const named = nameState(setup, node, state);
    const at = (port: number): number =>
      port >= 0 && offsets[node] + port < offsets[node + 1] ? targets[offsets[node] + port] : noSuchPort(port);
    const pointees = this.pointerFields.map((name) => (named[name] === null ? -1 : indexOf(named[name] as string)));
    for (const portOf of Object.values(protocol.pointers)) {
      const port = portOf(machine.view(node)) ?? -1;
      pointees.push(port < 0 ? -1 : at(port));
    }
    for (const [name, read] of Object.entries(protocol.marks)) {
      pointees.push(markTarget(name, node, () => read(machine.view(node)), at));
    }
    return [machine.isEnabled(node) ? "enabled" : "", this.fields.map((name) => shownValue(named[name])), pointees];
  }

  situation(): Situation {
    const { machine, gauges } = this;
    const system = new MachineSystem(machine, {
      get enabled(): number {
        return gauges.enabled;
      },
      get tally(): number {
        return new MachineSystem(machine).tally;
      },
    });
    return { x: this.moves, outputs: holds(machine.protocol, "legitimate", system) ? outputsOf(machine) : undefined };
  }

  /** `cycleLength` counts a livelock's steps. */
  finish(cycleLength: number | undefined): Promise<Timeline | undefined> {
    const { rules, pointers, marks } = this.machine.protocol;
    this.beforeFault();
    const named = { fields: this.fields, pointers: [...this.pointerFields, ...Object.keys(pointers)] };
    return this.recorder.finish({ kind: "rules", rules, ...named, marks: Object.keys(marks) }, {}, cycleLength);
  }

  private adopt(machine: Machine): void {
    let lookup: ((name: string) => number) | undefined;
    this.machine = machine;
    this.indexOf = (name: string): number => {
      lookup ??= nodeLookup(machine.setup.graph);
      return lookup(name);
    };
    this.gauges = new RuleGauges(machine);
    this.curves.sample();
  }
}

/** An edit in words, and the nodes that it touched. A trace holds only the graph that it left. */
function editOf({ fault: kind, hit = [] }: EditLine, before: Graph, after: Graph): [words: string, names: string[]] {
  if (kind === "leave" || kind === "join") {
    const [more, indexOf] = kind === "leave" ? [before, nodeLookup(after)] : [after, nodeLookup(before)];
    const names = Array.from({ length: more.nodes }, (_, node) => nodeName(more, node));
    return [`${kind}: ${nameList(names.filter((name) => indexOf(name) < 0))}`, [...hit]];
  }
  if (!/leaf|subtree/.test(kind)) return [hit.length > 0 ? `${kind}: ${nameList([...hit])}` : kind, [...hit]];
  const onlyIn = (one: Graph, other: Graph): string[] => {
    const pairsOf = (graph: Graph): string[] =>
      edgesOf(graph).map((edge) => JSON.stringify(edge.map((node) => nodeName(graph, node)).sort()));
    const others = new Set(pairsOf(other));
    return JSON.parse(pairsOf(one).find((pair) => !others.has(pair)) ?? "[]");
  };
  const [added, removed] = [onlyIn(after, before), onlyIn(before, after)];
  if (kind === "move-subtree") {
    const words = `a subtree moved, from the edge ${removed.join(" – ")} to ${added.join(" – ")}`;
    return [added.length > 0 ? words : "a subtree moved to where it was", [...added, ...removed]];
  }
  const [ends, without] = kind === "add-leaf" ? [added, nodeLookup(before)] : [removed, nodeLookup(after)];
  const [leaf, parent] = ends.toSorted((one, other) => without(one) - without(other));
  return [kind === "add-leaf" ? `leaf ${leaf} added to ${parent}` : `leaf ${leaf} removed from ${parent}`, ends];
}
