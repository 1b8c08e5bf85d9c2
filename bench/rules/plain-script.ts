// What one would write to elect a leader from an edge list with no library: read, renumber, run.
import { readFileSync } from "node:fs";
import { plainElection, randomLevels, renumber } from "./plain-loop.js";

const text = readFileSync(process.argv[2], "latin1");
const numbers = new Map<string, number>();
const names: string[] = [];
const ends: number[] = [];
for (let at = 0, start = 0; at <= text.length; at++) {
  if (text.charCodeAt(at) > 32) continue;
  if (at > start) {
    const name = text.slice(start, at);
    let node = numbers.get(name);
    if (node === undefined) {
      node = names.push(name) - 1;
      numbers.set(name, node);
    }
    ends.push(node);
  }
  start = at + 1;
}

const offsets = new Int32Array(names.length + 1);
for (const node of ends) offsets[node]++;
for (let node = 1; node <= names.length; node++) offsets[node] += offsets[node - 1];
const targets = new Int32Array(ends.length);
for (let at = 0; at < ends.length; at++) targets[--offsets[ends[at]]] = ends[at ^ 1];

const tree = renumber({ offsets, targets });
const levels = randomLevels(names.length);
const moves = plainElection(tree, levels);
const top = levels.reduce((most, level) => Math.max(most, level));
console.log(JSON.stringify({ moves, leader: names[tree.order[levels.indexOf(top)]] }));
