import type { CoppiceError } from "../../../errors.js";
import { quoted } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { NOBODY, OWN_TIMER } from "../../../model/actors/exchanges.js";
import { actorFailure, refuseNewState } from "../../../model/actors/failure.js";
import { isLetter, type Settled } from "../../../model/actors/letters.js";
import { type PackedError, packError } from "../../../packed-error.js";
import type { ShardContext, ShardParts } from "./context.js";
import type { DeliverySite } from "./deliver.js";
import { APPLICATION } from "./exchanges.js";
import { ASK, ENVELOPE, INPUT, LINK_RESET, type Mailbox, PEEK, RESTARTED, RESULT, START, STOP } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import type { PostOffice } from "./post-office.js";
import { BEGIN, COMMIT, FAILURE, SAVE } from "./records.js";
import { INDIRECT, type Roster } from "./roster.js";
import type { Patient, Supervisor } from "./supervisor.js";

const RESTART_TIMER = `${OWN_TIMER}restart`;

/** The lives of one thread's actors: it starts them, runs their handlers, and restarts or ends them. */
export class Hosting implements DeliverySite {
  handled = 0;
  /** How much of that was not a plain message. */
  notices = 0;
  /** An actor that is to start again, or to catch up with its mail, before anything else happens. */
  recovering: Patient | undefined = undefined;
  /** Set when the run must fail whatever the supervision. */
  fatal: CoppiceError | undefined = undefined;
  readonly mailbox: Mailbox;
  readonly roster: Roster;
  readonly office: PostOffice;
  /** With other processes: the places of the durable nodes that have run since the last commit. */
  private readonly unsaved: Set<number> | undefined;
  private readonly durable: readonly string[];

  constructor(
    plan: ShardPlan,
    shard: number,
    parts: ShardParts,
    readonly context: ShardContext,
    private readonly supervisor: Supervisor,
  ) {
    const { roster, kinds } = parts;
    this.mailbox = parts.mailbox;
    this.office = parts.office;
    this.roster = roster;
    this.durable = kinds[0].durable;
    this.unsaved = plan.site && this.durable.length > 0 ? new Set() : undefined;
    if (this.unsaved) context.diversify();
    for (const id of plan.layout.order.subarray(plan.bounds[shard], plan.bounds[shard + 1])) {
      roster.add(id, kinds[0], this.unsaved ? INDIRECT : 0, plan.setup.config);
    }
    // Nothing else is allocated meanwhile, so the states lie in memory in the order of their places.
    for (let place = 0; place < roster.ids.length; place++) {
      this.initialize(place);
      const restored = plan.site?.restored.get(roster.ids[place]);
      // The module may have gained or lost a durable key since.
      for (const key in restored) {
        if (this.durable.includes(key)) Reflect.set(roster.states[place] as object, key, Reflect.get(restored, key));
      }
    }
    context.leave();
  }

  take(place: number, from: number, payload: unknown): void {
    if (from < 0) this.notices++;
    const isHeld = this.roster.routes[place] === INDIRECT && from !== PEEK && from !== STOP;
    const patient = isHeld ? this.supervisor.patients.get(place) : undefined;
    if (patient?.down) patient.held.push(place, from, payload);
    else this.handle(place, from, payload);
  }

  /** Runs `onStart` for an actor that has its state. */
  start(place: number): void {
    this.heed(this.enter(place).onStart(this.roster.states[place], this.context));
    if (this.context.stopping) this.retire();
  }

  heed(answer: unknown): void {
    if (typeof answer === "object") refuseNewState(this.roster.states[this.context.place], answer);
  }

  fire(place: number, timer: string): void {
    if (timer === RESTART_TIMER) this.recovering = this.supervisor.patients.get(place);
    else {
      this.enter(place);
      this.context.exchanges.takeTimer(timer);
      if (this.context.stopping) this.retire();
    }
  }

  /** Takes the next step for the actor that is recovering. */
  recover(patient: Patient): void {
    const { place, held } = patient;
    if (patient.down) {
      patient.down = false;
      this.restart(place);
    } else if (held.length > 0) this.handle(place, held.from, held.take());
    else {
      this.roster.routes[place] = patient.route;
      this.recovering = undefined;
    }
  }

  retire(error?: PackedError): void {
    const { context, roster, supervisor } = this;
    const { place, currentId } = context;
    context.stopping = false;
    context.diversify();
    context.exchanges.end(error);
    context.timers.clearAll(place);
    context.forgetDraws();
    context.balancer.noteStop();
    roster.remove(place);
    this.office.noteEnd(currentId);
    const patient = supervisor.patients.size > 0 ? supervisor.patients.get(place) : undefined;
    if (!patient) return;
    supervisor.patients.delete(place);
    context.incarnations.delete(place);
    if (this.recovering === patient) this.recovering = undefined;
    while (patient.held.length > 0) this.office.bounce(currentId, patient.held.from, patient.held.take());
  }

  /** The context is still that of the actor that threw. */
  supervise(cause: unknown): void {
    const { context, roster, supervisor } = this;
    const { place } = context;
    const actor = roster.kinds[place];
    if (this.fatal || !actor) throw this.fatal ?? cause;
    const verdict = supervisor.judge(place, actor, roster.routes[place]);
    if (verdict === "fail") throw this.failure(cause);
    const error = packError(cause);
    this.office.toMain.send(FAILURE, context.currentId, 0, error);
    if (verdict === "stop" || context.stopping) {
      this.retire(error);
      return;
    }
    context.diversify();
    context.exchanges.abandon(error);
    context.timers.clearAll(place);
    roster.routes[place] = INDIRECT;
    this.recovering = verdict === 0 ? supervisor.patients.get(place) : undefined;
    if (verdict > 0) context.setTimer(RESTART_TIMER, verdict);
  }

  /** With other processes: tells the main thread what must be stored before the mail so far may leave. */
  commit(): void {
    const { unsaved, roster, office } = this;
    if (!unsaved?.size) return;
    for (const place of unsaved) {
      const state = roster.states[place] as Record<string, unknown>;
      const kept = Object.fromEntries(this.durable.map((key) => [key, state[key]]));
      try {
        office.toMain.send(SAVE, roster.ids[place], 0, kept);
      } catch (cause) {
        // A restart would keep those keys, and so fail again.
        this.context.enterPlace(place);
        this.fatal = this.failure(cause);
        throw this.fatal;
      }
    }
    unsaved.clear();
    office.toMain.send(COMMIT, 0, 0, undefined);
  }

  failure(cause: unknown): CoppiceError {
    const { place, currentId, topology } = this.context;
    return actorFailure(this.roster.kinds[place]?.name ?? "", quoted(topology.nameOf(currentId)), cause);
  }

  private enter(place: number): DefinedActor {
    this.context.enterPlace(place);
    if (this.unsaved && this.context.currentId < this.context.nodes) {
      if (this.unsaved.size === 0) this.office.toMain.send(BEGIN, 0, 0, undefined);
      this.unsaved.add(place);
    }
    return this.roster.kinds[place] as DefinedActor;
  }

  private handle(place: number, from: number, payload: unknown): void {
    const { context, roster, office } = this;
    const state = roster.states[place];
    const id = roster.ids[place];
    if (!roster.kinds[place] && !(from === PEEK && id < context.nodes)) {
      office.bounce(id, from, payload);
      return;
    }
    const actor = this.enter(place);
    if (from >= 0) this.heed(actor.onMessage(state, payload, from, context));
    else if (from === START) {
      roster.states[place] = context.initialState(actor);
      this.heed(actor.onStart(roster.states[place], context));
    } else if (from === INPUT || from <= ASK) {
      office.inputsDone++;
      context.exchanges.takeInput(from === INPUT ? NOBODY : APPLICATION, ASK - from, payload);
    } else this.handleRarer(actor, state, from, payload);
    if (context.stopping) this.retire();
  }

  private handleRarer(actor: DefinedActor, state: unknown, mark: number, payload: unknown): void {
    const { context, office } = this;
    if (mark === ENVELOPE) {
      const [from, content] = payload as [number, unknown];
      if (isLetter(content)) context.exchanges.takeLetter(from, content);
      else this.heed(actor.onMessage(state, content, from, context));
    } else if (mark === RESULT) {
      const [number, settled] = payload as [number, Settled];
      if (!context.exchanges.finishEffect(number, settled)) office.reportUnheard(context.currentId, settled);
    } else if (mark === RESTARTED) this.heed(actor.onLinkReset(state, payload as number, context));
    else if (mark === LINK_RESET) {
      office.confirmReset(context.currentId, payload as number);
      context.exchanges.takeReset(payload as number);
    } else if (mark === STOP) {
      this.retire();
      office.answer(payload as number, { ok: true, value: undefined });
    } else {
      try {
        office.answer(payload as number, { ok: true, value: state });
      } catch (error) {
        office.answer(payload as number, { ok: false, error: packError(error) });
      }
    }
  }

  private initialize(place: number): void {
    const { context, roster } = this;
    try {
      roster.states[place] = context.initialState(this.enter(place), roster.states[place]);
    } catch (cause) {
      if (context.currentId >= context.nodes) throw cause;
      this.fatal = this.failure(cause);
      throw this.fatal;
    }
  }

  private restart(place: number): void {
    const { context } = this;
    context.enterPlace(place);
    context.incarnations.set(place, context.incarnation + 1);
    this.initialize(place);
    for (let port = 0; port < context.degree; port++) {
      this.office.toNode(context.neighbor(port), RESTARTED, context.currentId);
    }
    this.start(place);
  }
}
