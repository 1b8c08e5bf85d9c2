import { deserialize, serialize } from "node:v8";
import type { Graph } from "../../graph/graph.js";
import { digestOf } from "../../runtime/digest.js";
import { sharedCopy } from "../../shared-memory.js";

/**
 * Graph and start files by digest, read once and packed in shared memory. Trials never open the files, which may be
 * pipes, may change, and may be on another machine.
 */
export type Inputs = Record<string, Uint8Array>;

/** Returns the digest, which follows the content and not how this release of Node packs it. */
export function packGraph(inputs: Inputs, graph: Graph): string {
  const { offsets, targets, names, nodeAttributes, edgeAttributes, arrows } = graph;
  // As text, because the bits of NaN differ between processors.
  const attributes = [nodeAttributes, edgeAttributes]
    .flatMap(Object.entries)
    .map(([name, values]) => `${name}=${values}`);
  if (arrows === "backward") attributes.push(arrows);
  const digest = digestOf([offsets, targets, ...(names ? [names.bytes, names.offsets] : []), ...attributes]);
  inputs[digest] ??= sharedCopy(Uint8Array, serialize(graph));
  return digest;
}

export function packStart(inputs: Inputs, columns: readonly unknown[][]): string {
  const digest = digestOf([JSON.stringify(columns)]);
  inputs[digest] ??= sharedCopy(Uint8Array, serialize({ columns }));
  return digest;
}

export function unpack<Input>(inputs: Inputs, digest: string): Input {
  return deserialize(inputs[digest]);
}
