import { CoppiceError } from "../../../errors.js";
import { loadGraph } from "../../../graph/load.js";
import { measureFloor } from "../../floor/measure.js";
import { type FloorOptions, parseLoad } from "../../floor/options.js";
import { prepareTrial } from "../../floor/trial.js";
import { COMPLETED, prefixed } from "../batch.js";
import type { Settings } from "../grid.js";
import type { Study } from "./study.js";

const LABELS = ["graph", "nodes", "algorithm", "policy", "load", "trial", "seed"];
const METRICS = [
  "messagesPerGrant",
  "controllerMessagesPerGrant",
  "fairness",
  "worstOvertaking",
  ...["mean", "p50", "p90", "p99", "max"].map((figure) => `waitMs.${figure}`),
];
const OUTPUTS = ["grants", "messages", "timeMs"];
/** With fewer, a saturated run is mostly its start and its end. */
const LEAST_GRANTS_A_CLIENT = 10;

/** A costly algorithm makes fewer grants by default, but fairness and waits compare only over equal runs. */
function commonGrants(defaults: readonly number[], nodes: number, resources: number = 1): number {
  const fewest = Math.min(...defaults);
  const needed = Math.min(Math.max(...defaults), LEAST_GRANTS_A_CLIENT * nodes * resources);
  if (fewest >= needed) return fewest;
  throw new CoppiceError(
    "USAGE",
    `on this tree of ${nodes} nodes, a run that is long enough to compare the algorithms would be slow for central: leave it out, or give --grants (${needed} would do)`,
  );
}

/** A contender is an algorithm or, if queue policies are compared, one such as `acp:fifo`. */
export function floorStudy({ format, spanningTree, grants, resources, entries, holdMs, delay }: Settings): Study {
  const optionsFor = (contender: string, load: string): Omit<FloorOptions, "graph"> => {
    const [algorithm, policy] = contender.split(":");
    const ofAcp = algorithm === "acp" ? { entries } : {};
    return { algorithm, policy, load: parseLoad(load), grants, resources, holdMs, delay, ...ofAcp } as FloorOptions;
  };

  return {
    async describe({ algorithms, policies }) {
      if (!algorithms.includes("acp") && (policies.length > 0 || entries !== undefined)) {
        throw new CoppiceError("USAGE", "queue policies and entries a visit are for acp, which is not in this sweep");
      }
      const contenders = algorithms.flatMap((algorithm) =>
        algorithm === "acp" && policies.length > 0 ? policies.map((policy) => `acp:${policy}`) : algorithm,
      );
      const columns = [...LABELS, "status", ...OUTPUTS, ...METRICS, "error"];
      return { contenders, columns, metrics: METRICS, outputs: OUTPUTS };
    },

    loadGraph: (source, seed) => loadGraph(source, { seed, format, spanningTree }),

    async check({ loads, seed }, contenders, graph) {
      const common: number[] = [];
      for (const load of loads) {
        const own: number[] = [];
        for (const contender of contenders) {
          own.push((await prepareTrial({ ...optionsFor(contender, load), graph, seed })).config.meter.grants);
        }
        common.push(commonGrants(own, graph.nodes, resources));
      }
      return { starts: {}, grants: common };
    },

    async prepare({ contenders }) {
      return async ({ load = "", grants }, contender, graph, seed) => {
        const { waitMs, violation, ...result } = await measureFloor({
          ...optionsFor(contenders[contender], load),
          grants,
          graph,
          seed,
        });
        const figures = Object.entries(result).filter(([name]) => METRICS.includes(name) || OUTPUTS.includes(name));
        const status = violation === null ? COMPLETED : "violation";
        return { status, error: violation, ...Object.fromEntries(figures), ...prefixed("waitMs", waitMs) };
      };
    },
  };
}
