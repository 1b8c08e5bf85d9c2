// A policy of your own: coppice run election --graph random:1000 --policy examples/longest-waiting.ts:k=8
import { definePolicy } from "coppice";

export default definePolicy({
  name: "longest-waiting",
  scope: "graph",
  params: { k: { default: 4, min: 1 } },
  create: (system) => ({
    pick() {
      const chosen: number[] = [];
      const beside = new Set<number>();
      // Candidates come in the order in which they were enabled.
      for (const node of system.candidates) {
        if (beside.has(node)) continue;
        if (chosen.push(node) === system.params.k) break;
        for (let port = 0; port < system.degree(node); port++) beside.add(system.neighbor(node, port));
      }
      return chosen;
    },
  }),
});
