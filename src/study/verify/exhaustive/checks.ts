import type { Graph } from "../../../graph/graph.js";
import { layOut } from "../../../graph/layout.js";
import type { Assumptions } from "../../../model/assumptions.js";
import type { Protocol } from "../../../model/protocol.js";
import { createSetup, type Setup } from "../../../model/setup.js";
import { hasProperty } from "../../../model/system.js";
import { assumptionsOf } from "../../../runtime/rules/assumptions.js";
import { eachAssignment, tooManyAssignments } from "../assignments.js";
import type { Daemon } from "../daemons.js";
import { checkFairness, type Fairness } from "../exact/measures.js";
import type { Subject } from "../study.js";
import { countStates, MAX_STATES } from "./size.js";

/** A protocol on one graph, with one assignment of its constants, under one daemon. */
export interface Check extends Daemon {
  readonly source: Subject["protocol"];
  readonly name: string;
  readonly fairness: Fairness;
  readonly randomized: boolean;
  readonly hasProperty: boolean;
  readonly restrictsStarts: boolean;
  readonly assumptions: Assumptions;
  readonly setup: Setup;
  readonly states: number;
}

/** What is to be checked of one graph. Its assignments are many, so they are made again when their turn comes. */
export interface Case {
  readonly graph: Graph;
  /** Whether a root is tried at every node. */
  readonly everyRoot: boolean;
  /** Over all assignments. */
  readonly states: number;
  /** If there is only one. */
  readonly check?: Check;
}

/** One check for each assignment of the constants. */
export function checksOn(
  protocol: Protocol,
  graph: Graph,
  subject: Subject,
  daemon: Daemon,
  everyRoot: boolean,
): Check[] {
  const { name, randomized } = protocol;
  const layout = layOut(graph);
  const common = {
    source: subject.protocol,
    name,
    fairness: checkFairness(subject.fairness ?? protocol.fairness),
    randomized,
    hasProperty: hasProperty(protocol),
    restrictsStarts: protocol.mayStart !== undefined,
    ...daemon,
  };
  const { made: checks, sources } = eachAssignment(protocol, graph, everyRoot, (assigned, drawn): Check => {
    const setup = createSetup(protocol, assigned, { ...subject, layout });
    const states = countStates(name, setup);
    return { ...common, setup, states, assumptions: assumptionsOf(protocol, setup, subject, drawn) };
  });
  const states = statesOf(checks);
  if (states <= MAX_STATES) return checks;
  const [ways, all, limit] = [checks.length, states, MAX_STATES].map((count) => count.toLocaleString("en"));
  throw tooManyAssignments(
    name,
    Object.keys(sources),
    `its ${ways} assignments have ${all} states, where the limit is ${limit}`,
  );
}

function statesOf(checks: readonly Check[]): number {
  return checks.reduce((total, { states }) => total + states, 0);
}

export function caseOf(protocol: Protocol, graph: Graph, subject: Subject, daemon: Daemon, everyRoot: boolean): Case {
  const checks = checksOn(protocol, graph, subject, daemon, everyRoot);
  return { graph, everyRoot, states: statesOf(checks), check: checks.length === 1 ? checks[0] : undefined };
}
