import type { Reactions } from "./reactions.js";

/** Whether a directed graph, given as pairs of vertices, has no cycle. */
function isAcyclic(vertices: number, edges: readonly number[]): boolean {
  const [entering, first] = [new Int32Array(vertices), new Int32Array(vertices).fill(-1)];
  const next = new Int32Array(edges.length);
  for (let edge = 0; edge < edges.length; edge += 2) {
    next[edge] = first[edges[edge]];
    first[edges[edge]] = edge;
    entering[edges[edge + 1]]++;
  }
  const sorted = [...entering.keys()].filter((vertex) => entering[vertex] === 0);
  for (const vertex of sorted) {
    for (let edge = first[vertex]; edge >= 0; edge = next[edge]) {
      if (--entering[edges[edge + 1]] === 0) sorted.push(edges[edge + 1]);
    }
  }
  return sorted.length === vertices;
}

/**
 * Whether the handlers' runs alone show that every execution ends, which spares a search for livelocks. They do if no
 * actor can come back to a state that it has left, and the messages that leave it as it is cannot breed each other.
 */
export function alwaysEnds({ tables, stimuli, all }: Reactions): boolean {
  const changes = tables.map((): number[] => []);
  const replies: number[] = [];
  for (const first of all) {
    for (let reaction: typeof first.next = first; reaction; reaction = reaction.next) {
      const { slot, before, local, stimulus, sent, spawned } = reaction;
      if (before !== local) changes[slot].push(before, local);
      else if (spawned.length > 0 || ["timer", "input"].includes(stimuli[stimulus].kind)) return false;
      else for (let at = 1; at < sent.length; at += 2) replies.push(stimulus, sent[at]);
    }
  }
  return (
    isAcyclic(stimuli.length, replies) && tables.every(({ locals }, slot) => isAcyclic(locals.length, changes[slot]))
  );
}
