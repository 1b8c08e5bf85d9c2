import type { WireOptions } from "../model/actors/wire.js";
import type { FaultPlan } from "../runtime/simulation/fault-schedule.js";
import type { SimulationSettings } from "../runtime/simulation/options.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";

export const DELIVERY_POLICIES = "time, random, newest-first, pct";

export const WIRE_HEADING = "The network (with any of these, a rule protocol runs as message actors):";

export const WIRE_FLAGS: Flags<WireOptions> = {
  delay: [
    "--delay <MS>",
    "each message's delay: MS, uniform:MIN,MAX, exponential:MEAN[,MIN] or lognormal:MEDIAN,SIGMA",
  ],
  loss: ["--loss <P>", "lose each message with this chance; reliable links send it again", number],
  duplication: ["--duplication <P>", "deliver it twice with this chance", number],
  reordering: ["--reordering <P>", "hold it back with this chance", number],
};

export const TIME_FLAGS: Flags<Pick<SimulationSettings, "until" | "sampleMs">> = {
  until: ["--until <MS>", "stop at this virtual time (default: when nothing is left to happen)", number],
  sampleMs: ["--sample <MS>", "the virtual time between samples of the metrics (default: the actor's own)", number],
};

export const FAULT_HEADING = "Faults (time is in milliseconds for actors, and in moves for rule protocols):";

export const FAULT_FLAGS: Flags<FaultPlan> = {
  faults: [
    "--fault <KIND:NODES@TIME...>",
    "faults, as in crash:a@100, remove-edge:a,b@50 or heal@200; a rule protocol may leave out the time",
  ],
  churn: ["--churn <RATE>", "crashes of each node in 1,000 units of time; it then restarts", number],
  turnover: ["--turnover <RATE>", "likewise, but it leaves and a fresh one takes its place", number],
  edgeChurn: ["--edge-churn <RATE>", "removals of each edge in that time", number],
  partitions: ["--partitions <RATE>", "random splits of the nodes in that time", number],
  downtime: ["--downtime <TIME>", "how long each of those four lasts, given as a delay is (default: 1000)"],
  calmAfter: ["--calm-after <TIME>", "when those four stop (default: --until, or 100,000 moves)", number],
};
