import { createNetwork, type FloorOptions, type FloorResult, loadGraph, measureFloor } from "coppice";
import { acp } from "#internal/protocols/acp/actor";
import { fixedTreeConfig } from "#internal/protocols/acp/config";
import { compare, type Sample, target } from "./support/compare.js";

async function measure(options: Partial<FloorOptions>): Promise<FloorResult> {
  const result = await measureFloor({ graph: "kary:1000,3", seed: 1, ...options });
  if (result.violation) throw new Error(result.violation);
  return result;
}

// This comes first, while the process's peak memory is its own.
const graph = await loadGraph("kary:1000000,3");
(await createNetwork(acp, { graph, config: fixedTreeConfig(graph) })).run();
console.log("\nA million idle ACP actors");
target("peak memory of the process, in MB", process.resourceUsage().maxRSS / 1024, "at most", 1000);

console.log("\nLink messages a grant on kary:1000,3: light, saturated, and saturated at the controller");
const results: Record<string, readonly [FloorResult, FloorResult]> = {};
for (const algorithm of ["acp", "raymond", "raymond-piggybacked", "central"] as const) {
  const light = await measure({ algorithm, load: "light", grants: 10_000 });
  const saturated = await measure({ algorithm });
  results[algorithm] = [light, saturated];
  const figures = [light.messagesPerGrant, saturated.messagesPerGrant, saturated.controllerMessagesPerGrant];
  console.log(`  ${algorithm.padEnd(28)} ${figures.map((figure) => figure.toFixed(3)).join("  ")}`);
}
const [light, saturated] = results.acp;
target("ACP's messages a grant", saturated.messagesPerGrant, "at most", 2.05);
target("at the controller", saturated.controllerMessagesPerGrant, "at most", 0.05);
target("fairness", saturated.fairness, "at least", 0.99);
target("at light load, over the central controller's", light.messages / results.central[0].messages, "at most", 1);

const timed = (options: Partial<FloorOptions>) => async (): Promise<Sample> => ({
  work: (await measure(options)).grants,
});
await compare(
  "ACP under saturation, with its checker",
  {
    "virtual time": timed({}),
    "1 worker": timed({ workers: 1 }),
    "2 workers": timed({ workers: 2 }),
    "virtual time, path:100000": timed({ graph: "path:100000", grants: 200_000 }),
  },
  { unit: "grants", repeats: 3, warmups: 1 },
);
