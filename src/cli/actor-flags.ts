import type { WireOptions } from "../model/actors/wire.js";
import type { FaultPlan } from "../runtime/simulation/fault-schedule.js";
import type { SimulationSettings } from "../runtime/simulation/options.js";
import { number } from "./arguments.js";
import type { Flags } from "./flags.js";

export const DELIVERY_POLICIES = "time, random, newest-first, pct";

/** Rule protocols take these too, and then run as actors. */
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

export const FAULT_FLAGS: Flags<FaultPlan> = {
  faults: ["--fault <KIND:NODES@MS...>", "faults at set times, as in crash:a@100, partition:a,b@50 or heal@200"],
  churn: ["--churn <RATE>", "crashes of each node a second; it restarts with its durable state", number],
  turnover: ["--turnover <RATE>", "likewise, but it leaves and a fresh one takes its place", number],
  edgeChurn: ["--edge-churn <RATE>", "removals of each edge a second", number],
  partitions: ["--partitions <RATE>", "random splits of the nodes a second", number],
  downtime: ["--downtime <MS>", "how long each of those four lasts, given as a delay is (default: 1000)"],
  calmAfter: ["--calm-after <MS>", "the virtual time at which those four stop (default: --until)", number],
};
