import { CoppiceError } from "../../errors.js";
import { isReserved } from "../../protocols/acp/state.js";
import { MAX_MEMBERS } from "../../protocols/membership/records.js";
import type { Traffic } from "../../runtime/actors/virtual/options.js";
import { spreadFaults } from "../../runtime/simulation/fault-schedule.js";
import type { SessionObserver } from "./applications.js";
import { EPISODE_KINDS, Episodes } from "./episodes.js";
import { violation } from "./invariants.js";
import { Monitor } from "./monitor.js";
import type { Scenario } from "./scenario.js";
import type { SimulatedSession } from "./session.js";

export interface SessionOutcome {
  /** The invariant that was broken, which ended the run. */
  readonly violation: string | null;
  readonly grants: number;
  readonly timeMs: number;
  readonly traffic: Traffic;
  /** Messages of floor control, and those of them that the controller of the time sent or got. */
  readonly floorMessages: number;
  readonly controllerMessages: number;
  /** How often each fault struck, and each rare path was taken: a run that met no trouble proves little. */
  readonly happened: Readonly<Record<string, number>>;
}

/** How many leases may pass without a grant, while something is awaited. It allows for the longest hold. */
const PATIENCE_LEASES = 20;
/** Far more than an honest run needs, so a livelock ends the run. */
const MAX_EVENTS_A_MEMBER = 200_000;
/** Enough for binds to conflict, and few enough that a large star does not spend its run backing off. */
const BINDS_AT_ONCE = 6;
const MAX_NODES = MAX_MEMBERS / 2;

function runFor(session: SimulatedSession, ms: number): void {
  const { network, members } = session;
  const until = network.now + ms;
  network.run({ until, maxEvents: MAX_EVENTS_A_MEMBER * members.length });
  if (network.now < until) throw violation(session, "messages circle without end");
}

function runUntil({ session, applications }: Monitor, problem: string, done: () => boolean): void {
  const { network } = session;
  const patienceMs = PATIENCE_LEASES * session.leaseMs + applications.workload.thinkMs * PATIENCE_LEASES;
  for (let grants = -1, since = 0; !done(); runFor(session, session.linkMs)) {
    if (applications.grants > grants) [grants, since] = [applications.grants, network.now];
    if (network.now - since > patienceMs) throw violation(session, problem);
  }
}

/** Binds the first members from the top down, so that they form the scenario's tree. */
function assemble(monitor: Monitor): void {
  const { session, bound } = monitor;
  const nodes = [...session.parents.keys()];
  for (let level = [0]; level.length > 0; ) {
    for (let first = 0; first < level.length; first += BINDS_AT_ONCE) {
      const ids = level.slice(first, first + BINDS_AT_ONCE).map((node) => session.join(node));
      runUntil(monitor, "the first members did not all bind", () => ids.every((id) => bound.has(id)));
    }
    const above = new Set(level);
    level = nodes.filter((node) => node > 0 && above.has(session.parents[node]));
  }
  runUntil(monitor, "no controller was chosen", () => monitor.epoch > 0);
  runFor(session, nodes.length * session.linkMs);
  monitor.floorMessages = monitor.controllerMessages = 0;
  for (const id of session.members) monitor.employ(id);
}

function storm(monitor: Monitor, { graph, length, faults = {} }: Scenario): void {
  const { session, applications } = monitor;
  const { network } = session;
  const episodes = new Episodes(monitor);
  // Each episode's time is how far into the run it starts, from 0 to 1.
  const schedule = spreadFaults(graph, EPISODE_KINDS, faults, () => session.random.unit());
  if ("ms" in length) {
    while (schedule.nextTime <= 1) {
      const { episode, time } = schedule.take();
      network.at(network.now + time * length.ms, () => episodes.begin(episode));
    }
    runFor(session, length.ms);
  } else {
    const serve = (grants: number): void =>
      runUntil(monitor, "service did not resume", () => applications.grants >= Math.floor(grants));
    while (schedule.nextTime <= 1) {
      serve(schedule.nextTime * length.grants);
      episodes.begin(schedule.take().episode);
    }
    serve(length.grants);
  }
  applications.asking = false;
  runUntil(monitor, "an episode did not end", () => episodes.running === 0);
}

/** Invariant 7. Every member asks once more, so that none can be stuck unseen. */
function recover(monitor: Monitor): void {
  const { session, applications, listeners } = monitor;
  const { network, members } = session;
  if (!session.isCalm && !session.isEmbedded) network.calm();
  for (const id of members) for (const resource of applications.workload.resources) applications.askOnce(id, resource);
  runUntil(monitor, "requests are still waiting after the faults stopped", () => applications.turns.size === 0);
  const isClean = (id: number): boolean => [...network.stateOf(id).floor.entries.keys()].every(isReserved);
  runUntil(monitor, "released names were not forgotten", () => members.every(isClean));
  runUntil(monitor, "a group or a watcher did not recover", () => {
    listeners.cast();
    runFor(session, members.length * session.linkMs);
    return listeners.areInformed();
  });
}

function noteWireFaults(monitor: Monitor): void {
  const { network, nodes } = monitor.session;
  const second = (id: number): number => network.timeAt(id, 1000) - network.timeAt(id, 0);
  monitor.note("drift", [...nodes.keys()].filter((id) => Math.abs(second(id) - 1000) > 0.001).length);
  monitor.note("loss", network.traffic.lost);
  monitor.note("duplication", network.traffic.duplicated);
  monitor.note("reordering", network.traffic.reordered);
}

/** A checker that throws inside an actor's handler comes out as that actor's failure. */
function describeFailure(error: unknown): string {
  if (!(error instanceof CoppiceError && ["VIOLATION", "ACTOR_FAILED"].includes(error.code))) throw error;
  return error.cause instanceof CoppiceError && error.cause.code === "VIOLATION" ? error.cause.message : error.message;
}

/** Runs a live session's real member and directory actors through a scenario, checking seven invariants from outside. */
export function simulateSession(scenario: Scenario, observer: SessionObserver = {}): SessionOutcome {
  if (scenario.graph.nodes > MAX_NODES) {
    throw new CoppiceError(
      "LIMIT",
      `a simulated session has at most ${MAX_NODES} nodes, to leave room for replacements`,
    );
  }
  const monitor = new Monitor(scenario, observer);
  let problem: string | null = null;
  try {
    assemble(monitor);
    storm(monitor, scenario);
    if ("ms" in scenario.length) recover(monitor);
  } catch (error) {
    problem = describeFailure(error);
  }
  noteWireFaults(monitor);
  const { floorMessages, controllerMessages, happened, applications, session } = monitor;
  const { now: timeMs, traffic } = session.network;
  return {
    violation: problem,
    grants: applications.grants,
    timeMs,
    traffic,
    floorMessages,
    controllerMessages,
    happened,
  };
}
