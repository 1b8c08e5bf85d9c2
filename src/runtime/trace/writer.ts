import { type Draft, writeDraft } from "../../draft.js";
import { nodeName } from "../../graph/names.js";
import { shardOf } from "../../graph/partition.js";
import type { Machine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import type { Setup } from "../../model/setup.js";
import { nameState, portName, slotName } from "../../model/states.js";
import { isBuiltIn } from "../rules/definitions.js";
import { type CorruptionLine, type EditLine, type RunInfo, TRACE_VERSION, type TraceFooter } from "./format.js";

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
}

const BUFFER_CHARACTERS = 1 << 16;

/** Streams a rule protocol's trace into a draft. */
export class TraceWriter {
  private readonly draft: Draft | undefined;
  private readonly protocol: Protocol;
  private readonly ruleTexts: readonly string[];
  private readonly fields: readonly { readonly opening: string; readonly pointer: boolean }[];
  private setup: Setup;
  private buffer = "";
  private moves = 0;

  /** Writes the header. Without a draft, it only formats moves. */
  constructor(draft: Draft | undefined, protocol: Protocol, scene: Scene, info: RunInfo) {
    this.draft = draft;
    this.protocol = protocol;
    this.setup = scene.setup;
    this.ruleTexts = protocol.rules.map((rule) => `,"rule":${JSON.stringify(rule)},"state":`);
    this.fields = Object.entries(protocol.fields).map(([name, spec], field) => ({
      opening: `${field === 0 ? "{" : ","}"${name}":`,
      pointer: spec === "pointer",
    }));
    const source = { protocol: protocol.name, builtIn: isBuiltIn(protocol), seed: scene.setup.seed };
    this.write(snapshotLine({ version: TRACE_VERSION, kind: "rules", ...source, ...info }, protocol, scene));
  }

  /** Moves must come in order of `start`. Returns the line. */
  move({ slot, rule, values, at, worker, start, end, step, draws }: MoveRecord): string {
    const { setup, fields } = this;
    const name = setup.graph.names ? JSON.stringify(slotName(setup, slot)) : `"${setup.layout.order[slot]}"`;
    let line = `{"node":${name}${this.ruleTexts[rule]}`;
    for (let field = 0; field < fields.length; field++) {
      const value = values[at + field];
      line += fields[field].opening + (fields[field].pointer ? JSON.stringify(portName(setup, slot, value)) : value);
    }
    line += `},"worker":${worker},"start":${start},"end":${end}`;
    if (step !== undefined) line += `,"step":${step}`;
    if (draws !== undefined) line += `,"draws":[${draws}]`;
    line += "}\n";
    this.buffer += line;
    this.moves++;
    if (this.buffer.length > BUFFER_CHARACTERS) this.write([]);
    return line;
  }

  corruption(slots: ArrayLike<number>, state: Int32Array): void {
    const { protocol, setup } = this;
    const nodes = Array.from(slots, (slot) => ({
      node: slotName(setup, slot),
      state: nameState(protocol, setup, slot, state),
    }));
    this.write([JSON.stringify({ fault: "corrupt", nodes } satisfies CorruptionLine), "\n"]);
  }

  edit(fault: EditLine["fault"], scene: Scene): void {
    this.setup = scene.setup;
    this.write(snapshotLine({ fault }, this.protocol, scene));
  }

  /** Writes the footer. Publishing the draft is left to its owner. */
  finish(ending: Omit<TraceFooter, "moves">): void {
    this.write([JSON.stringify({ moves: this.moves, ...ending } satisfies TraceFooter), "\n"]);
  }

  private write(pieces: Iterable<string>): void {
    if (this.draft) for (const part of [[this.buffer], pieces]) writeDraft(this.draft, part);
    this.buffer = "";
  }
}

/** A `Snapshot` as JSON, in pieces: as one object it would take many times the memory of the run. */
function* snapshotLine(
  opening: object,
  protocol: Protocol,
  { setup, state, moveCounts, bounds }: Scene,
): Iterable<string> {
  const { graph, layout, width } = setup;
  const { nodes, slots } = layout;

  function* byNode(valueAt: (slot: number, node: number) => unknown): Iterable<string> {
    for (let node = 0; node < nodes; node++)
      yield (node === 0 ? "[" : ",") + JSON.stringify(valueAt(slots[node], node));
    yield "]";
  }

  function* byEdge(textOf: (edge: number, node: number, other: number) => string | number): Iterable<string> {
    yield "[";
    let comma = "";
    for (let node = 0; node < nodes; node++) {
      for (
        let at = graph.offsets[node], edge = layout.offsets[slots[node]];
        at < graph.offsets[node + 1];
        at++, edge++
      ) {
        if (graph.targets[at] < node) continue;
        yield comma + textOf(edge, node, graph.targets[at]);
        comma = ",";
      }
    }
    yield "]";
  }

  function* columns(
    key: string,
    specs: object,
    columnOf: (column: number, name: string) => Iterable<string>,
  ): Iterable<string> {
    yield `,"${key}":{`;
    for (const [column, name] of Object.keys(specs).entries()) {
      yield `${column === 0 ? "" : ","}"${name}":`;
      yield* columnOf(column, name);
    }
    yield "}";
  }

  yield `${JSON.stringify({ ...opening, params: setup.params }).slice(0, -1)},"graph":{"nodes":`;
  yield* byNode((_, node) => nodeName(graph, node));
  if (graph.arrows === "backward") yield ',"arrows":"backward"';
  yield ',"edges":';
  yield* byEdge((_, node, other) => `[${node},${other}]`);
  yield* columns("nodeConstants", protocol.nodeConstants, (column) =>
    byNode((slot) => setup.nodeConstants[column][slot]),
  );
  yield* columns("edgeConstants", protocol.edgeConstants, (column) =>
    byEdge((edge) => setup.edgeConstants[column][edge]),
  );
  yield "}";
  yield* columns("state", protocol.fields, (field, name) =>
    byNode((slot) => {
      const value = state[slot * width + field];
      return protocol.fields[name] === "pointer" ? portName(setup, slot, value) : value;
    }),
  );
  if (bounds && bounds.length > 2) {
    yield ',"shards":';
    yield* byNode((slot) => shardOf(bounds, slot));
  }
  if (moveCounts.some((count) => count > 0)) {
    yield ',"moveCounts":';
    yield* byNode((slot) => moveCounts[slot]);
  }
  yield "}\n";
}
