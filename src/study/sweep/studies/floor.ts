import { usage } from "../../../errors.js";
import { loadGraph } from "../../../graph/load.js";
import type { DefinedActor } from "../../../model/actor.js";
import type { ParamValues } from "../../../model/params.js";
import { isModulePath } from "../../../runtime/modules.js";
import { checkQueuePolicy } from "../../floor/algorithm.js";
import { measureFloor } from "../../floor/measure.js";
import { type FloorOptions, parseLoad } from "../../floor/options.js";
import { prepareTrial } from "../../floor/trial.js";
import { COMPLETED, prefixed } from "../batch.js";
import type { Definitions } from "../definitions.js";
import { combinations, type Settings } from "../grid.js";
import { splitAlgorithm } from "../kinds.js";
import type { Study } from "./study.js";

const LABELS = ["graph", "nodes", "algorithm", "policy", "load"];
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
  usage(
    `on this tree of ${nodes} nodes, a run that is long enough to compare the algorithms would be slow for central: leave it out, or give --grants (${needed} would do)`,
  );
}

export function floorStudy(settings: Settings, definitions: Definitions): Study {
  const { format, spanningTree, grants, resources, entries, holdMs, delay } = settings;
  const common = { grants, resources, holdMs, delay };
  const optionsFor = async (
    contender: string,
    load: string,
    params: ParamValues,
  ): Promise<Omit<FloorOptions, "graph">> => {
    const { algorithm: source, policy } = splitAlgorithm(contender);
    const algorithm = await definitions.find<DefinedActor>(source);
    const queue = policy && isModulePath(policy) ? checkQueuePolicy(await definitions.find(policy), policy) : policy;
    const own = typeof algorithm !== "string" ? { params } : algorithm === "acp" && { policy: queue, entries };
    return { ...common, algorithm, load: parseLoad(load), ...own };
  };

  return {
    async describe({ algorithms, policies, params }) {
      if (!algorithms.includes("acp") && (policies.length > 0 || entries !== undefined)) {
        usage("queue policies and entries a visit are for acp, which is not in this sweep");
      }
      if (Object.keys(params).length > 0 && !algorithms.some(isModulePath)) {
        usage("params is for an algorithm of your own, and this sweep has none");
      }
      const contenders = algorithms.flatMap((algorithm) =>
        algorithm === "acp" && policies.length > 0 ? policies.map((policy) => `acp:${policy}`) : algorithm,
      );
      const columns = [
        ...LABELS,
        ...Object.keys(params).map((name) => `param.${name}`),
        "trial",
        "seed",
        "status",
        ...OUTPUTS,
        ...METRICS,
        "error",
      ];
      return { contenders, columns, metrics: METRICS, outputs: OUTPUTS };
    },

    loadGraph: (source, seed) => loadGraph(source, { seed, format, spanningTree }),

    async check({ axes: { load: loads = [] }, params, seed }, contenders, graph) {
      const agreed: number[] = [];
      for (const load of loads) {
        const own: number[] = [];
        for (const contender of contenders) {
          for (const chosen of combinations(params)) {
            const trial = await prepareTrial({ ...(await optionsFor(contender, load, chosen)), graph, seed });
            own.push(trial.config.meter.grants);
          }
        }
        agreed.push(commonGrants(own, graph.nodes, resources));
      }
      return { starts: {}, grants: agreed };
    },

    async prepare({ contenders }) {
      return async ({ load = "", params, grants }, contender, graph, seed) => {
        const { waitMs, violation, ...result } = await measureFloor({
          ...(await optionsFor(contenders[contender], load, params)),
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
