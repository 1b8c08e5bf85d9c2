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
      for (const contender of contenders) {
        for (const load of loads) await prepareTrial({ ...optionsFor(contender, load), graph, seed });
      }
      return {};
    },

    async prepare({ contenders }) {
      return async ({ load = "" }, contender, graph, seed) => {
        const { waitMs, violation, ...result } = await measureFloor({
          ...optionsFor(contenders[contender], load),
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
