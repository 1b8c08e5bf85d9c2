// What the threads of an exhaustive check do. They keep nothing between calls: the table holds all that is known.
import type { Draft } from "../../../draft.js";
import { CoppiceError } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import { layOut } from "../../../graph/layout.js";
import { probe, SAMPLE_WORK, watchPurity } from "../../../model/probe.js";
import type { Protocol } from "../../../model/protocol.js";
import { guarded } from "../../../model/protocol-fault.js";
import { createSetup, type Setup } from "../../../model/setup.js";
import { loadProtocol } from "../../../runtime/rules/definitions.js";
import { mapGraphsFor } from "../../../runtime/rules/problem.js";
import { describe, type Execution, writeTrace } from "../execution.js";
import type { Subject } from "../lanes.js";
import type { DaemonName, VerifyOptions, Witness } from "../options.js";
import { pacer, type Shift, showGauges } from "../shift.js";
import { type DepthFinding, Depths } from "./depths.js";
import { type EvidenceKind, evidence } from "./evidence.js";
import { countStates } from "./size.js";
import { StateSpace } from "./space.js";
import { Survey, type SurveyFinding } from "./survey.js";
import { ENDLESS, type Pass, type Table } from "./table.js";
import { type TrapFinding, TrapRound } from "./traps.js";
import { treesFor } from "./trees.js";

export { clear, widened } from "./table.js";

/** A protocol on one graph under one daemon. */
export interface Check {
  readonly source: Subject["protocol"];
  readonly name: string;
  readonly randomized: boolean;
  readonly hasProperty: boolean;
  readonly policy: DaemonName;
  readonly allowAdjacent: boolean;
  readonly setup: Setup;
  readonly states: number;
}

export type Request = Subject & Pick<VerifyOptions, "policy" | "allowAdjacent">;

const DAEMONS: readonly string[] = ["central", "independent", "distributed", "synchronous"] satisfies DaemonName[];
const CHUNK_STATES = 1 << 16;

function checkOn(protocol: Protocol, graph: Graph, request: Request): Check {
  const { name, exclusive, randomized } = protocol;
  const { protocol: source, allowAdjacent = false } = request;
  const policy = request.policy ?? (DAEMONS.includes(protocol.policy) ? (protocol.policy as DaemonName) : "central");
  if (!DAEMONS.includes(policy)) {
    throw new CoppiceError("USAGE", `the policy of a check must be one of ${DAEMONS.join(", ")}, not ${policy}`);
  }
  if (exclusive && !allowAdjacent && (policy === "distributed" || policy === "synchronous")) {
    const advice = "Pass --allow-adjacent (allowAdjacent) to see what happens if they do";
    throw new CoppiceError("USAGE", `${name} forbids neighbours to move together, as under ${policy}. ${advice}`);
  }
  const setup = createSetup(protocol, graph, { ...request, layout: layOut(graph) });
  const hasProperty = protocol.property !== undefined;
  return { source, name, randomized, hasProperty, policy, allowAdjacent, setup, states: countStates(name, setup) };
}

export async function prepare(request: Request): Promise<Check[]> {
  const protocol = await loadProtocol(request.protocol);
  return mapGraphsFor(protocol, request, request.seed, (graph) => checkOn(protocol, graph, request));
}

export async function prepareTrees(request: Request, nodes: number): Promise<Check[]> {
  const protocol = await loadProtocol(request.protocol);
  // The largest come first, so that a refusal comes at once.
  return Array.from(treesFor(protocol, nodes), (tree) => checkOn(protocol, tree, request)).reverse();
}

async function spaceOf({ source, setup, policy }: Check): Promise<StateSpace> {
  return new StateSpace(await loadProtocol(source), setup, policy);
}

async function sweep<Finding>(
  check: Check,
  shift: Shift,
  begin: (space: StateSpace) => Pass<Finding>,
): Promise<Finding> {
  const space = await spaceOf(check);
  const pass = begin(space);
  const pace = pacer();
  const requirePure = watchPurity(space.machine.protocol, check.setup);
  for (;;) {
    let from = Atomics.add(shift.tickets, 0, 1) * CHUNK_STATES;
    if (from >= check.states) break;
    for (const to = Math.min(from + CHUNK_STATES, check.states); from < to; await pace()) {
      from = guarded(space.machine, () => pass.advance(from, to));
      showGauges(shift, pass.done);
    }
  }
  requirePure();
  return pass.finding;
}

export async function survey(check: Check, table: Table, shift: Shift): Promise<SurveyFinding> {
  if (shift.lane === 0) probe(await loadProtocol(check.source), check.setup, SAMPLE_WORK.check);
  return sweep(check, shift, (space) => new Survey(space, table));
}

export function measureDepths(check: Check, table: Table, shift: Shift): Promise<DepthFinding> {
  return sweep(check, shift, (space) => new Depths(space.steps, table));
}

export function trapRound(
  check: Check,
  table: Table,
  shrinking: boolean,
  round: number,
  shift: Shift,
): Promise<TrapFinding> {
  // News travels far in one round only in the direction of the sweep, so that alternates.
  return sweep(check, shift, (space) => new TrapRound(space, table, shrinking, round % 2 === 1));
}

/** Without a state, it takes the first that is ENDLESS. */
export async function explain(check: Check, table: Table, kind: EvidenceKind, state?: number): Promise<Execution> {
  const space = await spaceOf(check);
  return guarded(space.machine, () => evidence(space, table, kind, state ?? table.indexOf(ENDLESS)));
}

export async function witnessOf({ source, setup }: Check, execution: Execution): Promise<Witness> {
  return describe(await loadProtocol(source), setup, execution);
}

export async function save(draft: Draft, check: Check, execution: Execution): Promise<void> {
  const { source, setup, policy, allowAdjacent } = check;
  writeTrace(draft, await loadProtocol(source), setup, execution, { policy, workers: 1, allowAdjacent });
}
