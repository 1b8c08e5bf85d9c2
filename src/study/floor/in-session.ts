// Crashes and churn need tree repair and a new controller, so they are measured in a simulated live session.

import type { Draft } from "../../draft.js";
import { heightOf } from "../../graph/search.js";
import { checkDelay, longDelay } from "../../model/actors/delay.js";
import { simulateSession } from "../faults/simulate.js";
import type { FloorOptions } from "./options.js";
import { Recorder, type Step } from "./recorder.js";
import { type FloorResult, summarize } from "./result.js";
import { prepareTrial } from "./trial.js";

/** A lease must leave time for its renewal to climb the tree and come back, with resends. */
const LEASE_DELAYS = 100;
const LEASE_DELAYS_A_LEVEL = 20;

/** It never yields, so give it a thread. */
export async function measureInSession(options: FloorOptions, draft: Draft | undefined): Promise<FloorResult> {
  const trial = await prepareTrial(options);
  const { graph, seed, load, params, config } = trial;
  const [{ resources }, { grants }, { holdMs }, { policy }] = [config, config.meter, params, config.floor];
  const { delay = 1, faults, entries: entriesPerVisit, windowMs } = options;
  const height = heightOf(graph);
  const leaseMs =
    options.leaseMs ?? (LEASE_DELAYS + LEASE_DELAYS_A_LEVEL * height) * (longDelay(checkDelay(delay)) || 1);
  const floor = { policy, entriesPerVisit, windowMs, leaseMs, drift: faults?.drift ?? 0 };
  const thinkMs = typeof load === "number" ? (graph.nodes * resources.length) / load : 0;

  const recorder = new Recorder(trial, draft);
  const holds = new Map<string, Step>();
  let origin: number | undefined;
  const note = (
    type: Step["type"],
    node: number,
    name: string,
    request: number,
    time: number,
    fence: number = 0,
  ): Step => {
    const step = { type, node, resource: resources.indexOf(name), request, fence };
    origin ??= time;
    recorder.record(step, time - origin);
    return step;
  };
  const release = (name: string, time: number): void => {
    const hold = holds.get(name);
    if (hold) note("release", hold.node, name, hold.request, time);
    holds.delete(name);
  };
  const outcome = simulateSession(
    { seed, graph, delay, floor, faults, workload: { resources, thinkMs, holdMs }, length: { grants } },
    {
      onRequest: note.bind(undefined, "request"),
      onWithdrawal: note.bind(undefined, "withdraw"),
      onGrant(node: number, name: string, request: number, time: number, fence: number): void {
        // A paused holder learns late that its lease has run out. The session's checker has seen to it that it has.
        release(name, time);
        holds.set(name, note("grant", node, name, request, time, fence));
      },
      onRelease(_: number, name: string, request: number, time: number): void {
        if (holds.get(name)?.request === request) release(name, time);
      },
    },
  );
  const { floorMessages: messages, controllerMessages, traffic, violation } = outcome;
  return summarize(trial, recorder, { messages, controllerMessages, lostUpdates: 0, traffic, violation });
}
