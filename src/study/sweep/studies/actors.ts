import { CoppiceError, messageOf } from "../../../errors.js";
import { edgeCount, type Graph } from "../../../graph/graph.js";
import type { DefinedActor } from "../../../model/actor.js";
import { createActorSetup } from "../../../model/actors/setup.js";
import { Wire } from "../../../model/actors/wire.js";
import { resolveParams } from "../../../model/params.js";
import { sizeOf } from "../../../model/setup.js";
import { loadActor, loadDeliveryPolicy } from "../../../runtime/definitions.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import { checkTime, FaultSchedule } from "../../../runtime/simulation/fault-schedule.js";
import type { SimulationSettings } from "../../../runtime/simulation/options.js";
import { simulateSetup } from "../../../runtime/simulation/simulate.js";
import { COMPLETED, prefixed } from "../batch.js";
import type { Row } from "../csv.js";
import type { Definitions } from "../definitions.js";
import { combinations, type Settings } from "../grid.js";
import { type AxisValues, axisOptions, outputColumn } from "../kinds.js";
import type { Study } from "./study.js";

const COUNTS = ["messages", "events", "timeMs"];

/** Looking for slips takes about a millisecond a run. On a graph up to this size, that would be most of a trial. */
const SMALL_GRAPH = 256;
/** So a few runs of each scenario are looked at first, and then one trial in so many, for slips that are rare. */
const PROBED_SEEDS = 8;
const PROBED_EVENTS = 20_000;
const CHECKED_EVERY = 16;

function stopAfter(budget: number): (progress: { readonly events: number }) => void {
  return ({ events }) => {
    if (events <= budget) return;
    throw new CoppiceError("LIMIT", `it was still going after ${budget} events: say when to stop, with --until`);
  };
}

/** A slip is an error that a trusting run does not meet. Any other is left to the trials that meet it. */
async function refuseSlip(run: (trusting: boolean) => Promise<unknown>): Promise<void> {
  try {
    await run(false);
  } catch (error) {
    if (error instanceof CoppiceError && error.code === "LIMIT") return;
    if ((await run(true).catch(messageOf)) !== messageOf(error)) throw error;
  }
}

/** Without a time to stop at, an actor whose timers never end would hold up the sweep for ever. */
function eventBudget(graph: Graph, { until }: Settings): number {
  return until === undefined ? 1e6 + 10_000 * (graph.nodes + edgeCount(graph)) : Number.POSITIVE_INFINITY;
}

export async function actorsStudy(source: string, settings: Settings, definitions: Definitions): Promise<Study> {
  const actor = await loadActor(await definitions.find<DefinedActor>(source));
  const { format, spanningTree, constants, until, sampleMs, faults, calmAfter } = settings;
  const policyOf = (contender: string): ReturnType<typeof loadDeliveryPolicy> =>
    definitions.policy(contender, loadDeliveryPolicy);
  const settingsOf = (conditions: AxisValues): SimulationSettings => ({
    ...axisOptions(conditions),
    until,
    sampleMs,
    faults,
    calmAfter,
  });

  return {
    async describe({ policies, axes }) {
      const params = Object.keys(actor.params).map((name) => `param.${name}`);
      const lasts = Object.keys(actor.metrics).map((name) => `last.${name}`);
      const metrics = [...COUNTS, ...Object.keys(actor.outputs).map((name) => outputColumn("actors", name)), ...lasts];
      const labels = ["graph", "nodes", "policy", ...Object.keys(axes), ...params, "trial", "seed"];
      const columns = [...labels, "status", "stopped", ...metrics, "error"];
      return { contenders: policies.length > 0 ? policies : ["time"], columns, metrics, outputs: [] };
    },

    loadGraph: (graph, seed) => loadGraphFor(actor, { graph, format, spanningTree, constants }, seed),

    async check({ params, axes, seed }, contenders, graph) {
      for (const { definition, params } of await Promise.all(contenders.map(policyOf))) {
        resolveParams(`policy ${definition.name}`, definition.params, params, sizeOf(graph));
      }
      for (const chosen of combinations(params)) createActorSetup(actor, graph, { params: chosen, seed });
      checkTime("until", until ?? 0);
      for (const chosen of combinations(axes).map(settingsOf)) {
        new Wire(chosen, seed);
        new FaultSchedule(chosen, graph, seed);
      }
      return { starts: {} };
    },

    async probe({ params: paramAxes, axes, policies, trials }, graph) {
      if (graph.nodes > SMALL_GRAPH) return;
      const hooks = { onProgress: stopAfter(PROBED_EVENTS) };
      for (const policy of policies.length > 0 ? await Promise.all(policies.map(policyOf)) : [undefined]) {
        for (const params of combinations(paramAxes)) {
          for (const chosen of combinations(axes).map(settingsOf)) {
            for (let seed = 0; seed < Math.min(trials, PROBED_SEEDS); seed++) {
              await refuseSlip(async (trusting) => {
                const setup = createActorSetup(actor, graph, { params, seed });
                return simulateSetup(actor, setup, { ...chosen, trusting }, hooks, policy);
              });
            }
          }
        }
      }
    },

    async prepare({ contenders }) {
      const policies = await Promise.all(contenders.map(policyOf));
      return async (scenario, contender, graph, seed): Promise<Row> => {
        const setup = createActorSetup(actor, graph, { params: scenario.params, seed });
        const onProgress = stopAfter(eventBudget(graph, settings));
        const trusting = graph.nodes <= SMALL_GRAPH && seed % CHECKED_EVERY !== 0;
        const options = { ...settingsOf(scenario), trusting };
        const result = await simulateSetup(actor, setup, options, { onProgress }, policies[contender]);
        onProgress(result);
        const { stopped, violation, messages, events, timeMs, params, outputs, samples } = result;
        const verdict = violation
          ? { status: "violation", error: `${violation.kind}.${violation.name} does not hold` }
          : { status: COMPLETED };
        const row: Row = { ...verdict, stopped, messages, events, timeMs, ...prefixed("param", params) };
        const results = Object.entries(outputs).map(([name, value]) => [outputColumn("actors", name), value]);
        return { ...row, ...Object.fromEntries(results), ...prefixed("last", samples.at(-1)?.values ?? {}) };
      };
    },
  };
}
