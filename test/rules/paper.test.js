// The election against its paper, statement by statement, over every state of small trees.
import { simulate } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { graphFromData } from "#internal/graph/data";
import { createMachine, DISABLED } from "#internal/model/machine";
import { createSetup } from "#internal/model/setup";
import { MachineSystem, outputsOf } from "#internal/model/system";
import { election } from "#internal/protocols/election";
import { neighborsOf, range, ruleR, seeds, startOf, trees, valuesOf } from "./support.js";

/** Each shape of 3 to 5 nodes, by the parents of nodes 1, 2... */
const shapes = [
  [0, 0],
  [0, 0, 0],
  [0, 0, 1],
  [0, 0, 0, 0],
  [0, 0, 1, 0],
  [0, 0, 1, 2],
];

function bind(parents) {
  const graph = { nodes: range(parents.length + 1), edges: parents.map((parent, at) => [parent, at + 1]) };
  const machine = createMachine(election, createSetup(election, graphFromData(graph, {}), { seed: 0 }));
  const neighbors = neighborsOf(graph);
  const moveOf = (L, i) => {
    machine.state.set(L);
    const rule = machine.evaluate(i);
    return rule === DISABLED ? undefined : [election.rules[rule], machine.pending[0]];
  };
  const internal = graph.nodes.filter((i) => neighbors[i].length > 1);
  return { machine, neighbors, moveOf, internal, nodes: graph.nodes, C: graph.nodes.length };
}

/** Calls `check` in every state of every shape, and insists that its premise, its return value, was sometimes true. */
function inEveryState(check) {
  let met = 0;
  for (const parents of shapes) {
    const tree = bind(parents);
    const { nodes, C, neighbors, moveOf } = tree;
    for (let code = 0; code < (C + 1) ** C; code++) {
      const L = nodes.map((i) => Math.floor(code / (C + 1) ** i) % (C + 1));
      const moves = nodes.map((i) => moveOf(L, i));
      const count = (i, sign) => neighbors[i].filter((j) => Math.sign(L[j] - L[i]) === sign).length;
      const psi = (i) =>
        count(i, -1) > 0 && L[i] > Math.max(...neighbors[i].map((j) => L[j]).filter((level) => level < L[i])) + 1;
      if (check({ ...tree, L, moves, count, psi, stable: moves.every((move) => !move) })) met++;
    }
  }
  assert.ok(met > 0);
}

test("rule R: the protocol makes the paper's move", () => {
  inEveryState(({ nodes, neighbors, L, C, moves }) => {
    assert.is(String(moves), String(nodes.map((i) => ruleR(neighbors, L, i, C))));
    return true;
  });
});

test("Definition 4: a D-move lowers a level and an I-move raises it", () => {
  inEveryState(({ moves, L }) => {
    for (const [i, move] of moves.entries()) if (move) assert.is(move[1] > L[i], move[0] === "raise");
    return moves.some((move) => move?.[0] === "lower");
  });
});

test("Remark 2: a leaf is privileged just when its level is not 0", () => {
  inEveryState(({ nodes, internal, moves, L }) => {
    for (const i of nodes) if (!internal.includes(i)) assert.is(moves[i]?.[1], L[i] === 0 ? undefined : 0);
    return true;
  });
});

test("Remark 3: a move leaves its node unprivileged, but for a D-move after reaching C", () => {
  inEveryState(({ moves, L, C, moveOf }) => {
    const again = moves.map((move, i) => move && moveOf(L.with(i, move[1]), i));
    for (const [i, second] of again.entries())
      if (second) assert.equal([...moves[i], second[0]], ["raise", C, "lower"]);
    return again.some(Boolean);
  });
});

test("Lemma 1: with no node privileged, every level is below C", () => {
  inEveryState(({ stable, L, C }) => stable && !assert.ok(Math.max(...L) < C));
});

test("Definition 5 and Remark 4: the legitimate states are those with no node privileged", () => {
  inEveryState(({ machine, stable }) => {
    assert.is(election.legitimate(new MachineSystem(machine)), stable);
    return stable;
  });
});

test("Lemma 2: of internal maximal nodes, a tied one below C is privileged, and a strict one just when Ψ holds", () => {
  inEveryState(({ internal, count, psi, moves, L, C }) => {
    const maximal = internal.filter((i) => count(i, 1) === 0);
    for (const i of maximal) {
      if (count(i, 0) === 0) assert.is(Boolean(moves[i]), psi(i));
      else if (L[i] < C) assert.ok(moves[i]);
    }
    return maximal.length > 0;
  });
});

test("Lemma 3, Corollary 2 and Theorem 2: one maximal node, above all others, below n, and no leaf", () => {
  inEveryState(({ stable, nodes, internal, count, L, machine }) => {
    if (!stable) return false;
    const [leader, ...others] = nodes.filter((i) => count(i, 1) === 0);
    assert.equal(others, []);
    assert.ok(nodes.every((i) => i === leader || L[i] < L[leader]));
    assert.ok(L[leader] < nodes.length && internal.includes(leader));
    assert.equal(outputsOf(machine), { leader: String(leader) });
    return true;
  });
});

test("Lemma 4: predecessor pointers lead every node to the leader", () => {
  inEveryState(({ stable, nodes, neighbors, machine, L }) => {
    const rootOf = (i, port = election.pointers.parent(machine.view(i))) =>
      port === null ? i : rootOf(neighbors[i][port]);
    if (stable) for (const i of nodes) assert.is(L[rootOf(i)], Math.max(...L));
    return stable;
  });
});

/** The states that moves of internal nodes reach from `L`, itself included. */
function reachable({ internal, moveOf }, L) {
  const seen = new Map([[String(L), L]]);
  for (const state of seen.values()) {
    for (const i of internal) {
      const next = moveOf(state, i) && state.with(i, moveOf(state, i)[1]);
      if (next && !seen.has(String(next))) seen.set(String(next), next);
    }
  }
  return [...seen.values()];
}

test("Lemma 5: while leaves stand still, a type II node that drops below its type I neighbour is done", () => {
  inEveryState((state) => {
    const { internal, neighbors, moves, L, moveOf } = state;
    const inner = (i) => neighbors[i].filter((j) => internal.includes(j));
    const dropping = internal.filter(
      (y) =>
        inner(y).length === 1 &&
        inner(inner(y)[0]).length > 1 &&
        moves[y]?.[0] === "lower" &&
        moves[y][1] < L[inner(y)[0]],
    );
    for (const y of dropping)
      for (const later of reachable(state, L.with(y, moves[y][1]))) assert.not(moveOf(later, y));
    return dropping.length > 0;
  });
});

test("Lemma 6: a type I node at the least internal level must rise, and none ever falls to that level", () => {
  inEveryState(({ internal, neighbors, moves, L, C }) => {
    const least = Math.min(...internal.map((i) => L[i]));
    const typeI = internal.filter((i) => neighbors[i].filter((j) => internal.includes(j)).length > 1);
    for (const i of typeI) {
      if (L[i] === least) assert.is(moves[i]?.[0], least < C ? "raise" : undefined);
      else if (moves[i]) assert.ok(moves[i][1] > least);
    }
    return typeI.length > 0;
  });
});

test("Lemmas 7 and 8, Theorem 3: no sequence of moves is infinite", () => {
  const longest = new Map();
  const depthOf = (tree, L) => {
    const key = `${tree.neighbors} ${L}`;
    assert.is.not(longest.get(key), "open", "a state can be reached from itself");
    if (!longest.has(key)) {
      longest.set(key, "open");
      const nexts = tree.nodes.map((i) => [i, tree.moveOf(L, i)]).filter(([, move]) => move);
      longest.set(key, Math.max(0, ...nexts.map(([i, move]) => 1 + depthOf(tree, L.with(i, move[1])))));
    }
    return longest.get(key);
  };
  inEveryState((state) => depthOf(state, state.L) > 0);
  assert.is(
    [...longest.values()].reduce((most, depth) => Math.max(most, depth)),
    22,
  );
});

test("Remark 6: moving neighbours together livelocks from 101 of the 625 starts of a 4-node path", async () => {
  let livelocks = 0;
  for (const code of range(625)) {
    const init = startOf(range(4).map((i) => Math.floor(code / 5 ** i) % 5));
    const { stopped } = await simulate({
      protocol: "election",
      graph: "path:4",
      init,
      policy: "synchronous",
      allowAdjacent: true,
    });
    if (stopped === "livelock") livelocks++;
    else assert.is(stopped, "converged");
  }
  assert.is(livelocks, 101);
});

test("levels above C are taken modulo C + 1", async () => {
  const result = await simulate({ protocol: "election", graph: "path:3", init: startOf([4, 9, 3]), maxMoves: 0 });
  assert.equal(valuesOf(result, "level"), [0, 1, 3]);
});

test("any C of at least n elects a leader", async () => {
  const property = fc.asyncProperty(trees(3, 30), fc.nat(1000), seeds, async (graph, extra, seed) => {
    const C = graph.nodes.length + extra;
    const result = await simulate({ protocol: "election", graph, seed, params: { C } });
    const levels = valuesOf(result, "level");
    assert.ok(graph.nodes.every((i) => !ruleR(neighborsOf(graph), levels, i, C)));
    assert.is(result.outputs.leader, String(levels.indexOf(Math.max(...levels))));
  });
  await fc.assert(property, { seed: 1 });
});

test.run();
