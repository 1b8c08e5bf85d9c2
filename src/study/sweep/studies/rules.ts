import { usage } from "../../../errors.js";
import { stateLength } from "../../../model/cells.js";
import { resolveParams } from "../../../model/params.js";
import { probe, SAMPLE_WORK } from "../../../model/probe.js";
import type { Protocol } from "../../../model/protocol.js";
import { createSetup, sizeOf } from "../../../model/setup.js";
import { loadPolicy, loadProtocol } from "../../../runtime/definitions.js";
import { isStartModule } from "../../../runtime/modules.js";
import { loadGraphFor } from "../../../runtime/problem.js";
import { FaultQueue } from "../../../runtime/rules/fault-plan.js";
import type { CourseOptions } from "../../../runtime/rules/options.js";
import { checkMoveOptions, hasFaults } from "../../../runtime/rules/options.js";
import { RECOVERY_FIGURES, recoveryFigures } from "../../../runtime/rules/recoveries.js";
import { simulateGraph } from "../../../runtime/rules/simulate.js";
import {
  applyStart,
  loadStart,
  type Start,
  type StartFunction,
  startFunctionOf,
} from "../../../runtime/rules/start.js";
import type { RuleSample } from "../../../runtime/rules/summary.js";
import { Sample } from "../../statistics/sample.js";
import { prefixed } from "../batch.js";
import type { Cell } from "../csv.js";
import type { Definitions } from "../definitions.js";
import { combinations, type Settings } from "../grid.js";
import { packStart, unpack } from "../inputs.js";
import { type AxisValues, axisOptions, outputColumn } from "../kinds.js";
import type { Study } from "./study.js";

const SAMPLED = ["max", "min", "mean"] as const;

/** What does not suit one drawn graph may suit the sweep's own. */
function unlessRefused<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The highest, the lowest and the mean over the samples, for each metric. */
function sampleCells(samples: readonly RuleSample[]): Record<string, Cell> {
  const cells = Object.keys(samples[0].values).flatMap((name) => {
    const sample = new Sample();
    for (const { values } of samples) sample.add(values[name]);
    const found = sample.distribution();
    return SAMPLED.map((figure) => [`${figure}.${name}`, found?.[figure]]);
  });
  return Object.fromEntries(cells);
}

export async function rulesStudy(source: string, settings: Settings, definitions: Definitions): Promise<Study> {
  const protocol = await loadProtocol(await definitions.find<Protocol>(source));
  const { format, spanningTree, constants, rounds, allowAdjacent, faults, calmAfter, continueSteps, sampleMoves } =
    settings;
  const course = { rounds, allowAdjacent, faults, calmAfter, continueSteps, sampleMoves };
  const courseOf = (conditions: AxisValues): CourseOptions => ({ ...course, ...axisOptions(conditions) });
  const computed = async (path: string): Promise<StartFunction> => startFunctionOf(path, await definitions.find(path));
  const columnsFor = (names: readonly string[], column: (name: string) => string): [string, string][] =>
    names.map((name) => [column(name), name]);
  const paramColumns = columnsFor(Object.keys(protocol.params), (name) => `param.${name}`);
  const ruleColumns = columnsFor(protocol.rules, (name) => `moves.${name}`);
  const outputColumns = columnsFor(Object.keys(protocol.outputs), (name) => outputColumn("rules", name));
  const ownMetrics = Object.keys(protocol.metrics);
  const sampled = sampleMoves === undefined ? [] : ["enabled", ...ownMetrics];
  const metricColumns = [
    ...ownMetrics.map((name) => `last.${name}`),
    ...sampled.flatMap((name) => SAMPLED.map((figure) => `${figure}.${name}`)),
  ];

  return {
    async describe({ policies, axes }) {
      checkMoveOptions(settings);
      const [params, rules, outputs] = [paramColumns, ruleColumns, outputColumns].map((pairs) =>
        pairs.map(([column]) => column),
      );
      const recovery = hasFaults(courseOf(combinations(axes)[0])) ? [...RECOVERY_FIGURES, "faults"] : [];
      const metrics = [
        "moves",
        "steps",
        "rounds",
        ...rules,
        ...recovery.map((name) => `recovery.${name}`),
        ...metricColumns,
      ];
      const labels = ["graph", "nodes", "policy", ...Object.keys(axes), ...params, "trial", "seed"];
      const columns = [...labels, "status", "converged", ...metrics, ...outputs, "error"];
      return { contenders: policies.length > 0 ? policies : [protocol.policy], columns, metrics, outputs };
    },

    loadGraph: (graph, seed) => loadGraphFor(protocol, { graph, format, spanningTree, constants }, seed),

    async check({ params: axes, axes: conditions, seed }, contenders, graph, inputs) {
      const { init: inits = [] } = conditions;
      for (const chosen of combinations(conditions)) new FaultQueue(courseOf(chosen), protocol, graph, seed);
      for (const contender of contenders) {
        const { definition, params } = await definitions.policy(contender, loadPolicy);
        const resolved = resolveParams(`policy ${definition.name}`, definition.params, params, sizeOf(graph));
        const pairs =
          definition.scope === "node" && definition.yields === "never" && definition.probability(resolved) > 0;
        if (pairs && protocol.exclusive && !allowAdjacent) {
          const clash = `policy ${definition.name} moves adjacent nodes together, which ${protocol.name} forbids`;
          usage(`${clash} (--allow-adjacent lifts that)`);
        }
      }
      const starts = await Promise.all(
        inits.map((init) => (isStartModule(init) ? computed(init) : loadStart(protocol, graph, init))),
      );
      for (const params of combinations(axes)) {
        const setup = createSetup(protocol, graph, { params, seed });
        // What is drawn is for each trial to find wrong, so that no seed decides whether the sweep runs.
        for (const start of starts.filter((each) => typeof each === "object"))
          applyStart(protocol, setup, start, new Int32Array(stateLength(setup)));
      }
      const files = starts.flatMap((start, at) =>
        typeof start !== "object" ? [] : [[inits[at], packStart(inputs, start.columns)]],
      );
      return { starts: Object.fromEntries(files) };
    },

    probe({ params: axes }, graph) {
      for (const params of combinations(axes)) {
        const setup = unlessRefused(() => createSetup(protocol, graph, { params, seed: 0 }));
        if (setup) probe(protocol, setup, SAMPLE_WORK.run);
      }
    },

    async prepare({ contenders, scenarios }, inputs) {
      const policies = await Promise.all(contenders.map((contender) => definitions.policy(contender, loadPolicy)));
      const starts = new Map<string | undefined, Start>();
      for (const { startDigest, init } of Object.values(scenarios)) {
        if (startDigest && !starts.has(startDigest)) starts.set(startDigest, unpack(inputs, startDigest));
        if (isStartModule(init) && !starts.has(init)) starts.set(init, await computed(init));
      }
      const courses = new Map(Object.values(scenarios).map((scenario) => [scenario, courseOf(scenario)]));
      return async (scenario, contender, graph, seed) => {
        const { params, init: name, startDigest, maxMoves } = scenario;
        const init = starts.get(startDigest ?? name) ?? (name === "zero" ? "zero" : "random");
        const options = { seed, params, init, maxMoves, ...courses.get(scenario) };
        const result = await simulateGraph(protocol, policies[contender], graph, options);
        const { stopped: status, converged, moves, steps } = result;
        const row: Record<string, Cell> = { status, converged, moves, steps, rounds: result.rounds };
        for (const [column, param] of paramColumns) row[column] = result.params[param];
        for (const [column, rule] of ruleColumns) row[column] = result.rules[rule];
        for (const [column, output] of outputColumns) row[column] = result.outputs[output];
        const { recoveries, metrics, samples, broken } = result;
        if (hasFaults(options))
          Object.assign(row, prefixed("recovery", { ...recoveryFigures(recoveries), faults: recoveries.length }));
        for (const metric of ownMetrics) row[`last.${metric}`] = metrics?.[metric];
        if (broken && broken !== "property") row.error = `${broken} does not hold`;
        return samples ? { ...row, ...sampleCells(samples) } : row;
      };
    },
  };
}
