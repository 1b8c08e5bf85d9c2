import { CoppiceError, checkInteger } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { chooseSeed } from "../../random.js";
import { notRules, splitPolicy } from "../definitions.js";
import { requireDistinctFiles } from "../distinct-files.js";
import { isModulePath, isNamed, isStartModule, pinModule, portable } from "../modules.js";
import { MAX_WORKERS } from "../threads/pool.js";
import type { Job, Pinned, RunOptions } from "./options.js";
import { COMMON_OPTIONS, checkMoveOptions } from "./options.js";

function pin(option: string, source: unknown): Pinned {
  if (typeof source === "string" && !isModulePath(source)) return source;
  if (isNamed(source)) return pinModule(source);
  if (option === "protocol" && Object(source).kind === "actor") throw notRules("BAD_DEFINITION", Object(source).name);
  throw new CoppiceError(
    "USAGE",
    `${option} must be a built-in's name or a module's path, since workers load it themselves. ` +
      "To run a definition that you hold, on this thread, use simulate",
  );
}

function requireNetworkAlone(options: RunOptions): void {
  const { policy, partition, rounds, allowAdjacent, moveCostUs } = options;
  const others = {
    "a policy": policy,
    "a partition": partition,
    rounds,
    "adjacent moves": allowAdjacent,
    "a move cost": moveCostUs,
    samples: options.sampleMoves,
    "steps past legitimacy": options.continueSteps,
  };
  const clash = Object.entries(others).find(([, given]) => given);
  if (clash)
    throw new CoppiceError(
      "USAGE",
      `a simulated network orders the moves itself, and cannot be combined with ${clash[0]}`,
    );
}

/** Checks what can be checked without a thread. */
export function jobOf(options: RunOptions): Job {
  checkKnown("run", options, [...COMMON_OPTIONS, "workers", "partition", "network", "out", "trace", "signal", "pool"]);
  if (options.network) checkKnown("network", options.network, ["delay", "loss", "duplication", "reordering"]);
  const { out, trace, signal: _signal, pool: _pool, ...rest } = options;
  const { protocol, policy, partition, graph, workers, seed } = rest;
  if (typeof options.init === "function")
    throw new CoppiceError(
      "USAGE",
      "workers compute a start themselves: give the path of a module that exports the function, or use simulate",
    );
  checkMoveOptions(options);
  if (workers !== undefined) checkInteger("the number of workers", workers, 1, MAX_WORKERS);
  if (options.network) requireNetworkAlone(options);
  const { source, params } = splitPolicy(policy);
  const job: Job = {
    ...rest,
    protocol: pin("protocol", protocol),
    policy: policy === undefined ? undefined : pin("policy", source),
    policyParams: { ...params, ...rest.policyParams },
    partition: partition === undefined ? undefined : pin("partition", partition),
    graph: portable(graph),
    seed: chooseSeed(seed),
    seeded: seed !== undefined,
    traced: trace !== undefined,
  };
  requireDistinctFiles([out, trace], [job.graph, protocol, source, partition, isStartModule(job.init) && job.init]);
  // The final state may replace the start, as a way to go on from it.
  requireDistinctFiles([trace], [job.init]);
  return job;
}
