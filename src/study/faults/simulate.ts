import { CoppiceError } from "../../errors.js";
import type { AcpEvent } from "../../protocols/acp/events.js";
import { isIdle } from "../../protocols/acp/state.js";
import type { DirectoryTypes } from "../../protocols/membership/directory.js";
import type { MemberTypes } from "../../protocols/membership/member.js";
import { MAX_MEMBERS, type TreeRecord } from "../../protocols/membership/records.js";
import { checkDelay, longDelay } from "../../runtime/actors/virtual/delay.js";
import type { Traffic } from "../../runtime/actors/virtual/options.js";
import { FloorChecker } from "../floor/checker.js";
import { Applications, type SessionObserver } from "./applications.js";
import { Episodes, planEpisodes } from "./episodes.js";
import { checkTree, LeaseChecker, trueTime, violation } from "./invariants.js";
import type { Scenario } from "./scenario.js";
import { World } from "./world.js";

export interface SessionOutcome {
  /** The invariant that was broken, which ended the run. */
  readonly violation: string | null;
  readonly grants: number;
  readonly timeMs: number;
  /** How long after the faults stopped the last request was served. */
  readonly recoveryMs: number;
  readonly traffic: Traffic;
  /** Messages of floor control, and those of them that the controller of the time sent or got. */
  readonly floorMessages: number;
  readonly controllerMessages: number;
  /** How often each fault struck, and each rare path was taken: a run that met no trouble proves little. */
  readonly happened: Readonly<Record<string, number>>;
}

/** How many leases may pass without a grant, once the faults have stopped. */
const PATIENCE_LEASES = 20;
const EMBEDDED_PATIENCE_MS = 30_000;
/** Far more than an honest run needs for one step of progress, so a livelock ends the run. */
const MAX_EVENTS_A_MEMBER = 200_000;
const membershipMessages: ReadonlySet<string> = new Set(["beat", "tree", "election", "entry", "read", "write"]);

class Simulation {
  private readonly scenario: Scenario;
  private readonly world: World;
  private readonly leases: LeaseChecker;
  private readonly applications: Applications;
  private readonly episodes: Episodes;
  private readonly happened: Record<string, number> = {};
  private readonly bound = new Set<number>();
  private readonly patienceMs: number;
  private floorMessages = 0;
  private controllerMessages = 0;
  private epoch = 0;
  private calmAt = 0;

  constructor(scenario: Scenario, observer: SessionObserver) {
    this.scenario = scenario;
    this.world = new World(scenario, { onEvent: this.onEvent.bind(this), onSend: this.onSend.bind(this) });
    const { leaseMs, policy, entriesPerVisit } = this.world.config.floor;
    const orderly = scenario.faults === undefined && !scenario.workload.varied;
    const overtakingBound = orderly ? entriesPerVisit * (policy === "cursor" ? 1 : 2) : undefined;
    const registrationMs = scenario.graph.nodes * longDelay(checkDelay(scenario.delay));
    const checker = new FloorChecker({ overtakingBound });
    this.leases = new LeaseChecker(this.world);
    this.applications = new Applications(this.world, scenario.workload, checker, observer, registrationMs);
    this.episodes = new Episodes(this.world, this.applications, this.note.bind(this));
    this.patienceMs = Number.isFinite(leaseMs) ? PATIENCE_LEASES * leaseMs : EMBEDDED_PATIENCE_MS;
  }

  run(): SessionOutcome {
    let problem: string | null = null;
    try {
      this.assemble();
      this.storm();
      this.recover();
    } catch (error) {
      if (!(error instanceof CoppiceError && ["VIOLATION", "ACTOR_FAILED"].includes(error.code))) throw error;
      problem = error.message;
    }
    const { now: timeMs, traffic } = this.world.network;
    const { floorMessages, controllerMessages, happened, applications } = this;
    const figures = { timeMs, recoveryMs: timeMs - this.calmAt, traffic, floorMessages, controllerMessages, happened };
    return { violation: problem, grants: applications.grants, ...figures };
  }

  /** Binds the first members from the top down, so that they form the scenario's tree. */
  private assemble(): void {
    const { world, bound } = this;
    const nodes = [...world.parents.keys()];
    for (let level = [0]; level.length > 0; ) {
      const ids = level.map((node) => world.join(node));
      this.runUntil("the first members did not all bind", () => ids.every((id) => bound.has(id)));
      const above = new Set(level);
      level = nodes.filter((node) => node > 0 && above.has(world.parents[node]));
    }
    this.runUntil("no controller was chosen", () => this.epoch > 0);
    const settled = world.network.now + world.parents.length * longDelay(checkDelay(this.scenario.delay));
    world.network.run({ until: settled });
    this.floorMessages = this.controllerMessages = 0;
    for (const id of world.members) this.applications.start(id);
  }

  private storm(): void {
    const { world, episodes, applications } = this;
    const { network } = world;
    const { length, faults } = this.scenario;
    const plan = planEpisodes(world, faults).sort(([, one], [, other]) => one - other);
    if ("ms" in length) {
      for (const [kind, share] of plan) network.at(network.now + share * length.ms, () => episodes.begin(kind));
      this.runFor(length.ms);
    } else {
      for (const [kind, share] of plan) {
        this.runUntil("service did not resume", () => applications.grants >= Math.floor(share * length.grants));
        episodes.begin(kind);
      }
      this.runUntil("service did not resume", () => applications.grants >= length.grants);
    }
    applications.asking = false;
    this.runUntil("an episode did not end", () => episodes.running === 0);
  }

  /** Invariant 7. Every member asks once more, so that none can be stuck unseen. */
  private recover(): void {
    const { world, applications, scenario } = this;
    const { network, members } = world;
    if (scenario.faults && Number.isFinite(world.config.floor.leaseMs)) network.heal();
    this.calmAt = network.now;
    if (!("ms" in scenario.length)) return;
    for (const id of members) for (const resource of scenario.workload.resources) applications.askOnce(id, resource);
    this.runUntil("requests are still waiting after the faults stopped", () => applications.turns.size === 0);
    const rows = (id: number): string[] => [...network.stateOf(id).floor.entries.keys()];
    const handedOff = (): boolean => members.some((id) => rows(id).some((name) => name.startsWith("-")));
    this.runUntil(
      "released names were not forgotten",
      () => handedOff() || members.every((id) => isIdle(network.stateOf(id).floor)),
    );
  }

  private runFor(ms: number): void {
    const { network, members } = this.world;
    const until = network.now + ms;
    network.run({ until, maxEvents: MAX_EVENTS_A_MEMBER * members.length });
    if (network.now < until) throw violation(this.world, "messages circle without end");
  }

  private runUntil(problem: string, done: () => boolean): void {
    const { network } = this.world;
    const stepMs = longDelay(checkDelay(this.scenario.delay)) || 1;
    for (let grants = -1, since = 0; !done(); this.runFor(stepMs)) {
      if (this.applications.grants > grants) [grants, since] = [this.applications.grants, network.now];
      if (network.now - since > this.patienceMs) throw violation(this.world, problem);
    }
  }

  private note(happening: string): void {
    this.happened[happening] = (this.happened[happening] ?? 0) + 1;
  }

  private onSend(from: number, to: number, message: MemberTypes["message"]): void {
    if (membershipMessages.has(message.type)) return;
    const { controller } = this.episodes;
    this.floorMessages++;
    if (from === controller || to === controller) this.controllerMessages++;
    if (message.type === "grant" || message.type === "extend") this.leases.onLease(from, to, message);
    if (message.type === "extend" && message.step < 0) this.note("extension of an adopted loan");
  }

  private onEvent(event: MemberTypes["event"] | DirectoryTypes["event"], id: number): void {
    const { world } = this;
    if (event.type === "committed") {
      if (event.key === "tree") checkTree(world, event.record as TreeRecord);
    } else if (event.type === "authority") {
      this.leases.onAuthority(id, event.until);
      if (event.record.epoch <= this.epoch) return;
      if (this.epoch > 0) this.note(event.record.handover ? "handover of loans" : "change of controller");
      this.epoch = event.record.epoch;
      this.episodes.controller = id;
    } else if (event.type === "bound") {
      if (this.bound.has(id)) this.note("return of a member taken for dead");
      this.bound.add(id);
    } else if (event.type === "left") {
      // Its process ends.
      if (Number.isFinite(world.config.floor.leaseMs)) world.later(id, 0, () => world.network.crash(id));
    } else if (event.type === "full")
      world.later(id, this.patienceMs / PATIENCE_LEASES, () => world.give(id, { type: "bind" }));
    else if (event.type === "yielded" || event.type === "controller" || event.type === "suspect") this.note(event.type);
    else if (event.type !== "view") this.onFloorEvent(event, id);
  }

  private onFloorEvent(event: AcpEvent, id: number): void {
    if ("reason" in event) this.note(`${event.type}: ${event.reason}`);
    if ("deadline" in event) this.leases.onDeadline(id, event.resource, trueTime(this.world, id, event.deadline));
    this.applications.onEvent(event, id);
  }
}

/** Runs a live session's real member and directory actors through a scenario, checking seven invariants from outside. */
export function simulateSession(scenario: Scenario, observer: SessionObserver = {}): SessionOutcome {
  if (scenario.graph.nodes > MAX_MEMBERS / 2) {
    throw new CoppiceError(
      "LIMIT",
      `a simulated session has at most ${MAX_MEMBERS / 2} nodes, to leave seats for replacements`,
    );
  }
  return new Simulation(scenario, observer).run();
}
