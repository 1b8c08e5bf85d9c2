import type { Protocol } from "../../model/protocol.js";
import { modulePath } from "../../runtime/modules.js";
import type { Source } from "../../runtime/rules/definitions.js";
import type { ProblemOptions } from "../../runtime/rules/problem.js";

/** The protocol in a form that another thread can load, if it has one. */
export function portableProtocol(source: Source<Protocol>): Source<Protocol> {
  return source instanceof URL ? modulePath(source) : source;
}

/** Just the options that can, and need to, reach another thread. */
export function portableProblem({ graph, format, spanningTree, params, constants }: ProblemOptions): ProblemOptions {
  return { graph: graph instanceof URL ? modulePath(graph) : graph, format, spanningTree, params, constants };
}
