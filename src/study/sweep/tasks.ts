// What the pool's threads do. Users' code is loaded here, and never in the main thread.

import { CoppiceError, messageOf, usage } from "../../errors.js";
import { isGeneratorSpec } from "../../graph/generators.js";
import type { Graph } from "../../graph/graph.js";
import { packError } from "../../packed-error.js";
import { seedKey } from "../../random.js";
import { type Definition, definitionKind, loadDefinition } from "../../runtime/definitions.js";
import type { Outcome } from "../../runtime/threads/outcome.js";
import { type Batch, failure, placeOf, type Rows, rowsOf } from "./batch.js";
import type { Code, ModulePaths } from "./code.js";
import type { Row } from "./csv.js";
import { Definitions, loadByDigest } from "./definitions.js";
import type { Grid } from "./grid.js";
import { type Inputs, packGraph, unpack } from "./inputs.js";
import type { KindName } from "./kinds.js";
import { type GraphFacts, type Plan, type Survey, trialSeed } from "./plan.js";
import type { Study } from "./studies/study.js";

async function kindOf(protocol: string, modules: Code["modules"], paths: ModulePaths): Promise<KindName> {
  if (protocol === "floor") return "floor";
  const found = await new Definitions(modules, paths).find<Definition>(protocol);
  if (typeof found !== "string" && !isDefinition(found)) {
    usage(`the default export of ${protocol} is not a protocol or an actor`);
  }
  return (await loadDefinition(found)).kind === "actor" ? "actors" : "rules";
}

function isDefinition(exported: object): boolean {
  return ["protocol", "actor"].includes(definitionKind(exported) as string);
}

async function studyOf({ kind, protocol, settings }: Grid | Batch, definitions: Definitions): Promise<Study> {
  if (kind === "floor") return (await import("./studies/floor.js")).floorStudy(settings, definitions);
  if (kind === "actors") return (await import("./studies/actors.js")).actorsStudy(protocol, settings, definitions);
  return (await import("./studies/rules.js")).rulesStudy(protocol, settings, definitions);
}

/** Finds bad input before a single row is written. */
async function survey(
  grid: Grid,
  modules: Code["modules"],
  paths: ModulePaths,
): Promise<{ survey: Survey; inputs: Inputs }> {
  const study = await studyOf(grid, new Definitions(modules, paths));
  const description = await study.describe(grid);
  const inputs: Inputs = {};
  const graphs: GraphFacts[] = [];
  for (const source of grid.graphs) {
    try {
      const graph = await study.loadGraph(source, trialSeed({ seedKey: seedKey(grid.seed, source) }, 0));
      const facts = await study.check(grid, description.contenders, graph, inputs);
      graphs.push({
        nodes: graph.nodes,
        ...facts,
        ...(!isGeneratorSpec(source) && { digest: packGraph(inputs, graph) }),
      });
    } catch (error) {
      if (!(error instanceof CoppiceError && error.code === "BAD_GRAPH") || error.message.includes(source)) throw error;
      throw new CoppiceError(error.code, `${source}: ${error.message}`);
    }
  }
  return { survey: { ...description, graphs }, inputs };
}

/** Refuses a definition that is wrong under every seed. So that the seed has no say, graphs are drawn from seed 0. */
async function probe({ grid, survey, code }: Plan, paths: ModulePaths, inputs: Inputs): Promise<void> {
  const study = await studyOf(grid, new Definitions(code.modules, paths));
  if (!study.probe) return;
  for (const [at, source] of grid.graphs.entries()) {
    const { digest } = survey.graphs[at];
    const graph = digest ? unpack<Graph>(inputs, digest) : await study.loadGraph(source, 0).catch(() => undefined);
    if (graph) await study.probe(grid, graph);
  }
}

/** Whatever a trial throws becomes its row. Only a failure to load the code fails the batch. */
async function runBatch(batch: Batch, paths: ModulePaths, inputs: Inputs): Promise<Rows> {
  const { contenders, scenarios, scenarioCount, first, count } = batch;
  const study = await studyOf(batch, new Definitions(batch.modules, paths));
  const runTrial = await study.prepare(batch, inputs);
  const read = new Map<string | undefined, Graph>();
  for (const { graph, graphDigest } of Object.values(scenarios)) {
    if (graphDigest) read.set(graphDigest, read.get(graphDigest) ?? unpack(inputs, graphDigest));
    else if (!isGeneratorSpec(graph)) throw new CoppiceError("MISMATCH", "a job may not name a file to read");
  }
  const results: Row[] = [];
  const seconds: number[] = [];
  let graph: Graph | undefined;
  for (let row = first, began = performance.now(); row < first + count; row++) {
    const place = placeOf(row, scenarioCount, contenders.length);
    const scenario = scenarios[place.scenario];
    const seed = trialSeed(scenario, place.trial);
    if (place.contender === 0) graph = undefined;
    try {
      graph ??= read.get(scenario.graphDigest) ?? (await study.loadGraph(scenario.graph, seed));
      results.push(await runTrial(scenario, place.contender, graph, seed));
    } catch (error) {
      results.push(failure(messageOf(error)));
    }
    const ended = performance.now();
    seconds.push((ended - began) / 1000);
    began = ended;
  }
  return rowsOf(batch, results, seconds);
}

async function checkModules(paths: ModulePaths): Promise<void> {
  for (const [digest, path] of Object.entries(paths)) {
    const exported = Object(await loadByDigest(digest, path));
    if (isDefinition(exported) || exported.kind === "policy" || typeof exported === "function") continue;
    throw new CoppiceError("BAD_DEFINITION", `the default export of ${path} is neither a protocol nor a policy`);
  }
}

const tasks = { kindOf, survey, probe, runBatch, checkModules };
export type Tasks = typeof tasks;

/** Not the default export: `require` would wrap the module, and Node aborts if the thread is ended while it does. */
export async function perform([name, ...args]: [keyof Tasks, ...never[]]): Promise<Outcome> {
  try {
    return { value: await (tasks[name] as (...args: never[]) => unknown)(...args) };
  } catch (error) {
    return { error: packError(error) };
  }
}
