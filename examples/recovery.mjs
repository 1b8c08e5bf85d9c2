// Self-stabilization at work: node examples/recovery.mjs
import { run } from "coppice";

const election = run({ protocol: "election", graph: "kary:10000,3", workers: 2 });
const { outputs, moves } = await election;
console.log(`elected ${outputs.leader} in ${moves} moves`);

const faults = [
  { kind: "corrupt", nodes: [outputs.leader] },
  { kind: "corrupt", fraction: 0.01 },
  { kind: "add-leaf", parent: "9999", name: "newcomer" },
  { kind: "move-subtree", node: "4", parent: "newcomer" },
  { kind: "remove-leaf", node: "9998" },
];
for (const fault of faults) {
  const { converged, moves, nodesMoved, radius, changed } = await election.inject(fault);
  const leader = changed.leader ? "a new leader" : "the same leader";
  console.log(
    `${fault.kind}: converged ${converged}, ${moves} moves by ${nodesMoved} nodes within ${radius} edges, ${leader}`,
  );
}
