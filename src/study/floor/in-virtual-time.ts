import { checkDelay, longDelay } from "../../model/actors/delay.js";
import type { ClientEvent, ClientTypes, FloorActor } from "../../protocols/floor/client.js";
import { floorConditions } from "../../protocols/floor/conditions.js";
import { Random } from "../../random.js";
import { VirtualNetwork } from "../../runtime/actors/network.js";
import type { Traffic } from "../../runtime/actors/virtual/options.js";
import { spreadFaults } from "../../runtime/simulation/fault-schedule.js";
import { pacer } from "../../runtime/threads/job-slice.js";
import type { Recorder } from "./recorder.js";
import { comesInRounds, roundsOf } from "./rounds.js";
import type { Trial } from "./trial.js";

type Network = VirtualNetwork<unknown, ClientTypes>;

/** The longest pause or partition, in link delays. */
const EPISODE_DELAYS = 100;
const SLICE_EVENTS = 4096;

/** Pauses and partitions, spread over the grants. Half strike the node that is just being served. */
function episodesOf({
  graph,
  options,
  config,
  seed,
}: Trial): (network: Network, served: number, grants: number) => void {
  const random = new Random(seed, "episodes");
  const longestMs = EPISODE_DELAYS * (longDelay(checkDelay(options.delay ?? 1)) || 1);
  const kinds = ["pauses", "partitions"] as const;
  const schedule = spreadFaults(graph, kinds, options.faults ?? {}, () => random.below(config.meter.grants));
  return (network: Network, served: number, grants: number): void => {
    while (schedule.nextTime < grants) {
      const pause = schedule.take().episode === "pauses";
      const node = random.below(2) === 0 ? served : random.below(network.size);
      if (pause) network.pause(node);
      else network.partition([node]);
      network.at(network.now + longestMs * random.unit(), () => (pause ? network.resume(node) : network.heal()));
    }
  };
}

/** The recorder's checker does the work of the conditions that every algorithm has, at far less cost. */
export function withOwnConditions(actor: FloorActor): FloorActor {
  const own = (kind: "always" | "atEnd"): FloorActor["always"] =>
    Object.fromEntries(Object.entries(actor[kind]).filter(([name]) => !Object.hasOwn(floorConditions[kind], name)));
  return { ...actor, always: own("always"), atEnd: own("atEnd") };
}

/** Returns a way to read the traffic, and the run itself: the traffic is wanted even if the checker ends that. */
export function inVirtualTime(
  trial: Trial,
  recorder: Recorder,
): { traffic(): Traffic; readonly finished: Promise<void> } {
  const { graph, seed, actor, params, config, options } = trial;
  const strike = options.faults && episodesOf(trial);
  const onEvent = (event: ClientEvent, node: number, time: number): void => {
    if (!recorder.done) recorder.record(event, time);
    if (event.type === "grant") strike?.(network, node, recorder.grants);
    if (recorder.done && !comesInRounds(trial)) network.stop();
  };
  const { delay, faults } = options;
  const network: Network = new VirtualNetwork<unknown, ClientTypes>(withOwnConditions(actor), {
    graph,
    seed,
    params,
    config,
    delay,
    faults,
    onEvent,
  });
  const pace = pacer(() => options.onProgress?.(recorder.grants, config.meter.grants));
  const run = async (): Promise<void> => {
    for (const round of roundsOf(trial)) {
      for (const [node, resource] of round) network.input(node, resource);
      for (let end = "limit"; end === "limit"; await pace()) {
        options.signal?.throwIfAborted();
        end = network.run({ maxEvents: SLICE_EVENTS });
      }
      if (recorder.checker.waiting > 0) return;
    }
  };
  return { traffic: (): Traffic => network.traffic, finished: run() };
}
