import { defineProtocol } from "../model/define-protocol.js";
import type { Protocol } from "../model/protocol.js";
import { type BfsState, bfsTree, isTreeEdge } from "./bfs-tree.js";
import { election } from "./election.js";

/** The election on any connected graph: it runs on the edges of a self-stabilizing breadth-first tree. */
export const bfsElection = defineProtocol({
  ...election,
  name: "bfs-election",
  base: bfsTree,
  edges: isTreeEdge,
  // `parent` is the tree's.
  pointers: { toLeader: election.pointers.parent },
}) as Protocol as Protocol<BfsState & { level: number }, { C: number }, "root", never>;
