import type { Draft } from "../../draft.js";
import { shardOf } from "../../graph/partition.js";
import type { Machine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import type { Setup } from "../../model/setup.js";
import { nameField, nameState, slotName } from "../../model/states.js";
import { isBuiltIn } from "../definitions.js";
import { lineOf, TraceFile } from "./file.js";
import type { ContinuationLine, CorruptionLine, EditLine, RunInfo, TraceFooter } from "./format.js";
import { byNode, columns, graphText } from "./graph-text.js";

/** A system at rest. `bounds` are its shards, if it has any. */
export type Scene = Pick<Machine, "setup" | "state" | "moveCounts"> & { readonly bounds?: Int32Array };

/** A move as hosts hold it. The new fields start at `values[at]`. One record can serve every move in turn. */
export interface MoveRecord {
  slot: number;
  rule: number;
  values: ArrayLike<number>;
  at: number;
  worker: number;
  start: number;
  end: number;
  step?: number;
  draws?: readonly number[];
  choices?: readonly number[];
}

/** Streams a rule protocol's trace into a draft. */
export class TraceWriter {
  private readonly file: TraceFile | undefined;
  private readonly ruleTexts: readonly string[];
  private readonly openings: readonly string[];
  private setup: Setup;
  private moves = 0;

  /** Writes the header. Without a draft, it only formats moves. */
  constructor(
    draft: Draft | undefined,
    private readonly protocol: Protocol,
    scene: Scene,
    info: RunInfo,
  ) {
    this.setup = scene.setup;
    this.ruleTexts = protocol.rules.map((rule) => `,"rule":${JSON.stringify(rule)},"state":`);
    this.openings = Object.keys(protocol.fields).map((name, field) => `${field === 0 ? "{" : ","}"${name}":`);
    const source = { protocol: protocol.name, builtIn: isBuiltIn(protocol), seed: scene.setup.seed };
    this.file = draft && new TraceFile(draft, "rules", { ...source, ...info }, snapshotText(protocol, scene));
  }

  /** Moves must come in order of `start`. Returns the line. */
  move({ slot, rule, values, at, worker, start, end, step, draws, choices }: MoveRecord): string {
    const { setup, openings } = this;
    const name = setup.graph.names ? JSON.stringify(slotName(setup, slot)) : `"${setup.layout.order[slot]}"`;
    let line = `{"node":${name}${this.ruleTexts[rule]}`;
    for (let field = 0; field < openings.length; field++) {
      const value = nameField(setup, setup.fields[field], slot, values, at);
      line += openings[field] + (typeof value === "number" ? value : JSON.stringify(value));
    }
    line += `},"worker":${worker},"start":${start},"end":${end}`;
    if (step !== undefined) line += `,"step":${step}`;
    if (draws !== undefined) line += `,"draws":[${draws}]`;
    if (choices?.length) line += `,"choices":[${choices}]`;
    line += "}\n";
    this.file?.add(line);
    this.moves++;
    return line;
  }

  corruption(slots: ArrayLike<number>, state: Int32Array): void {
    const { setup } = this;
    const nodes = Array.from(slots, (slot) => ({
      node: slotName(setup, slot),
      state: nameState(setup, slot, state),
    }));
    this.file?.write(lineOf({ fault: "corrupt", nodes } satisfies CorruptionLine));
  }

  edit(fault: EditLine["fault"], scene: Scene, slots: ArrayLike<number>): void {
    this.setup = scene.setup;
    const hit = Array.from(slots, (slot) => slotName(scene.setup, slot));
    this.file?.write(lineOf({ fault, hit }, snapshotText(this.protocol, scene)));
  }

  continuation(): void {
    this.file?.write(lineOf({ legitimate: true } satisfies ContinuationLine));
  }

  /** Writes the footer. Publishing the draft is left to its owner. */
  finish(ending: Omit<TraceFooter, "moves">): void {
    this.file?.write(lineOf({ moves: this.moves, ...ending } satisfies TraceFooter));
  }
}

/** The members of a `Snapshot`, in pieces. */
function* snapshotText(protocol: Protocol, { setup, state, moveCounts, bounds }: Scene): Iterable<string> {
  const { graph, layout, nodeConstants, edgeConstants } = setup;
  const { slots, offsets } = layout;
  const bySlot = (valueAt: (slot: number) => unknown): Iterable<string> =>
    byNode(graph, (node) => valueAt(slots[node]));
  yield `,"params":${JSON.stringify(setup.params)}`;
  yield* graphText(
    graph,
    protocol,
    (column, node) => nodeConstants[column][slots[node]],
    (column, node, port) => edgeConstants[column][offsets[slots[node]] + port],
  );
  yield* columns("state", Object.keys(protocol.fields), (field) =>
    bySlot((slot) => nameField(setup, setup.fields[field], slot, state)),
  );
  if (bounds && bounds.length > 2) {
    yield ',"shards":';
    yield* bySlot((slot) => shardOf(bounds, slot));
  }
  const { faulty } = setup;
  if (faulty) {
    yield ',"faulty":';
    yield* bySlot((slot) => faulty[slot]);
  }
  if (moveCounts.some((count) => count > 0)) {
    yield ',"moveCounts":';
    yield* bySlot((slot) => moveCounts[slot]);
  }
}
