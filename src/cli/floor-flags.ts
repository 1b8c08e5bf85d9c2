import type { FloorFaults, FloorOptions } from "../study/floor/options.js";
import { WIRE_FLAGS } from "./actor-flags.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";
import { PROBLEM_FLAGS } from "./problem-options.js";

export const FLOOR_FLAGS: Flags<Omit<FloorOptions, "faults" | "pool" | "signal" | "onProgress">> = {
  graph: ["--graph <G>", "a tree: a file, or a generator such as random:N, path:N, star:N or kary:N,K"],
  format: PROBLEM_FLAGS.format,
  spanningTree: PROBLEM_FLAGS.spanningTree,
  algorithm: ["--algorithm <name>", "acp (default), raymond, raymond-piggybacked, central, or a module's path"],
  params: ["--param <NAME=VALUE>", "set a parameter of your own algorithm; may be repeated", PROBLEM_FLAGS.params[2]],
  load: ["--load <load>", "light, burst, saturated (default), or requests a millisecond from all nodes"],
  grants: ["--grants <N>", "stop after this many grants", number],
  resources: ["--resources <N>", "how many resources (default: 1)", number],
  controllers: ["--controller <NODE...>", "the nodes that control the resources, in turn (default: the first node)"],
  policy: ["--policy <name>", "acp's queue policy: cursor (default), fifo, least-recently-served, or a module's path"],
  entries: ["--entries <K>", "acp's entries a visit (default: 1)", number],
  windowMs: ["--window <MS>", "how long an acp node gathers demand before it asks (default: 0)", number],
  holdMs: ["--hold <MS>", "how long each holder keeps the floor (default: 1, and 0 on threads)", number],
  twoSteps: ["--two-steps", "under saturation, release and ask again in separate steps"],
  delay: WIRE_FLAGS.delay,
  leaseMs: ["--lease <MS>", "with crashes or churn, the length of a lease", number],
  workers: ["--workers <W>", "run on threads in real time, not in virtual time", number],
  seed: ["--seed <N>", "fix the graph, the load and every draw", number],
  trace: ["--trace <FILE>", "write every request, grant and release as NDJSON"],
};

export const FLOOR_FAULT_FLAGS: Flags<FloorFaults> = {
  loss: WIRE_FLAGS.loss,
  duplication: WIRE_FLAGS.duplication,
  reordering: WIRE_FLAGS.reordering,
  drift: ["--drift <FRACTION>", "let clocks run fast or slow by up to this much", number],
  pauses: ["--pauses <N>", "pause a node this many times", number],
  partitions: ["--partitions <N>", "cut a node off this many times", number],
  crashes: ["--crashes <N>", "crash a node this many times, in a simulated live session", number],
  churn: ["--churn <N>", "have a node leave and a new one join this many times, likewise", number],
};
