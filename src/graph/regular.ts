import type { Random } from "../random.js";

/**
 * The neighbours in a random simple graph in which every node has `degree` of them: those of node `v` stand from
 * `v * degree`. The ends of edges are paired at random, and each loop or repeated edge then trades an end with a
 * random edge. Drawing afresh instead would be exactly uniform, but takes about exp(degree² / 4) draws.
 * Trading ends quickly only while a node is joined to at most half of the others.
 */
export function regularNeighbours(nodes: number, degree: number, random: Random): Int32Array {
  const mates = randomPairing(nodes * degree, random);
  const owner = (end: number): number => (end / degree) | 0;
  const seenAt = new Int32Array(nodes);
  const unchecked = new Uint8Array(nodes).fill(1);
  for (let node = 0, visit = 1; node >= 0; visit++) {
    unchecked[node] = 0;
    seenAt[node] = visit;
    for (let end = node * degree; end < (node + 1) * degree; end++) {
      const mate = mates[end];
      if (seenAt[owner(mate)] === visit) {
        let traded: number;
        do traded = random.below(mates.length);
        while (seenAt[owner(traded)] === visit);
        const left = mates[traded];
        [mates[end], mates[traded], mates[mate], mates[left]] = [traded, end, left, mate];
        unchecked[owner(mate)] = 1;
      }
      seenAt[owner(mates[end])] = visit;
    }
    node = unchecked.indexOf(1, node + 1);
    if (node < 0) node = unchecked.indexOf(1);
  }
  for (let end = 0; end < mates.length; end++) mates[end] = owner(mates[end]);
  return mates;
}

function randomPairing(ends: number, random: Random): Int32Array {
  const order = random.permutation(ends);
  const mates = new Int32Array(ends);
  for (let at = 0; at < ends; at++) mates[order[at]] = order[at ^ 1];
  return mates;
}
