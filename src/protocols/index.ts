export { bfsElection } from "./bfs-election.js";
export { type BfsState, bfsTree, isTreeEdge } from "./bfs-tree.js";
export { election } from "./election.js";
export { herman } from "./herman.js";
export { idElection } from "./id-election.js";
export { matching } from "./matching.js";
export { shortestPath } from "./shortest-path.js";
export { tokenRing } from "./token-ring.js";
