import { CoppiceError } from "../../../errors.js";
import { stateLength } from "../../../model/cells.js";
import { resolveParams } from "../../../model/params.js";
import { probe, SAMPLE_WORK } from "../../../model/probe.js";
import type { Protocol } from "../../../model/protocol.js";
import { createSetup, sizeOf } from "../../../model/setup.js";
import { loadPolicy, loadProtocol } from "../../../runtime/rules/definitions.js";
import { checkMoveOptions } from "../../../runtime/rules/leg.js";
import { loadGraphFor } from "../../../runtime/rules/problem.js";
import { simulateGraph } from "../../../runtime/rules/simulate.js";
import { applyStart, loadStart, type Start } from "../../../runtime/rules/start.js";
import type { Cell } from "../csv.js";
import type { Definitions } from "../definitions.js";
import { combinations, type Settings } from "../grid.js";
import { packStart, unpack } from "../inputs.js";
import type { Study } from "./study.js";

/** What does not suit one drawn graph may suit the sweep's own. */
function unlessRefused<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export async function rulesStudy(source: string, settings: Settings, definitions: Definitions): Promise<Study> {
  const protocol = await loadProtocol(await definitions.find<Protocol>(source));
  const { format, spanningTree, constants, rounds, allowAdjacent } = settings;
  const columnsFor = (names: readonly string[], column: (name: string) => string): [string, string][] =>
    names.map((name) => [column(name), name]);
  const paramColumns = columnsFor(Object.keys(protocol.params), (name) => `param.${name}`);
  const ruleColumns = columnsFor(protocol.rules, (name) => `moves.${name}`);
  // Of the fixed columns, `init` is the only one that an output may be named after.
  const outputColumns = columnsFor(Object.keys(protocol.outputs), (name) => (name === "init" ? "output.init" : name));

  return {
    async describe({ policies }) {
      checkMoveOptions(settings);
      const [params, rules, outputs] = [paramColumns, ruleColumns, outputColumns].map((pairs) =>
        pairs.map(([column]) => column),
      );
      const metrics = ["moves", "steps", "rounds", ...rules];
      const labels = ["graph", "nodes", "policy", "init", ...params, "trial", "seed"];
      const columns = [...labels, "status", "converged", ...metrics, ...outputs, "error"];
      return { contenders: policies.length > 0 ? policies : [protocol.policy], columns, metrics, outputs };
    },

    loadGraph: (graph, seed) => loadGraphFor(protocol, { graph, format, spanningTree, constants }, seed),

    async check({ params: axes, axes: { init: inits = [] }, seed }, contenders, graph, inputs) {
      for (const contender of contenders) {
        const { definition, params } = await definitions.policy(contender, loadPolicy);
        const resolved = resolveParams(`policy ${definition.name}`, definition.params, params, sizeOf(graph));
        const pairs =
          definition.scope === "node" && definition.yields === "never" && definition.probability(resolved) > 0;
        if (pairs && protocol.exclusive && !allowAdjacent) {
          const clash = `policy ${definition.name} moves adjacent nodes together, which ${protocol.name} forbids`;
          throw new CoppiceError("USAGE", `${clash} (--allow-adjacent lifts that)`);
        }
      }
      const starts = await Promise.all(inits.map((init) => loadStart(protocol, graph, init)));
      for (const params of combinations(axes)) {
        const setup = createSetup(protocol, graph, { params, seed });
        for (const start of starts) applyStart(setup, start, new Int32Array(stateLength(setup)));
      }
      const files = starts.flatMap((start, at) =>
        typeof start === "string" ? [] : [[inits[at], packStart(inputs, start.columns)]],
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
      for (const { startDigest } of Object.values(scenarios)) {
        if (startDigest && !starts.has(startDigest)) starts.set(startDigest, unpack(inputs, startDigest));
      }
      return ({ params, init: name, startDigest, maxMoves }, contender, graph, seed) => {
        const init = starts.get(startDigest) ?? (name === "zero" ? "zero" : "random");
        const options = { seed, params, init, maxMoves, rounds, allowAdjacent };
        const result = simulateGraph(protocol, policies[contender], graph, options);
        const { stopped: status, converged, moves, steps } = result;
        const row: Record<string, Cell> = { status, converged, moves, steps, rounds: result.rounds };
        for (const [column, param] of paramColumns) row[column] = result.params[param];
        for (const [column, rule] of ruleColumns) row[column] = result.rules[rule];
        for (const [column, output] of outputColumns) row[column] = result.outputs[output];
        return row;
      };
    },
  };
}
