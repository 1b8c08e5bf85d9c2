import type { ActorContext, ActorTypes, DefinedActor } from "../../model/actor.js";
import { monotonicMs } from "../clock.js";

/** What lies beyond the actors of one service thread. */
export interface Surroundings {
  sendAway(from: number, to: number, message: unknown): void;
  /** Called when the actors have nothing left to do. */
  onIdle(): void;
  onFailure(error: unknown): void;
}

interface Resident {
  readonly id: number;
  readonly actor: DefinedActor;
  readonly config: unknown;
  readonly timers: Map<string, NodeJS.Timeout>;
  readonly onEvent: (event: never) => void;
  state: unknown;
}

/** Runs actors in real time. Messages between them go by reference, and all are handled before the event loop turns. */
export class Host implements ActorContext {
  now = 0;
  readonly incarnation = 0;
  readonly degree = 0;
  private readonly residents = new Map<number, Resident>();
  private readonly surroundings: Surroundings;
  private tasks: (() => void)[] = [];
  private current!: Resident;
  private running = false;

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  /** Returns the actor's state. */
  spawn<State, Types extends ActorTypes>(
    id: number,
    actor: DefinedActor<State, Types>,
    config: Types["config"],
    onEvent: (event: Types["event"]) => void,
  ): State {
    const resident: Resident = {
      id,
      actor: actor as DefinedActor,
      config,
      timers: new Map(),
      onEvent,
      state: undefined,
    };
    this.residents.set(id, resident);
    resident.state = this.enter(resident).actor.init(this);
    this.run(() => this.enter(resident).actor.onStart(resident.state, this));
    return resident.state as State;
  }

  remove(id: number): void {
    for (const timer of this.residents.get(id)?.timers.values() ?? []) clearTimeout(timer);
    this.residents.delete(id);
  }

  has(id: number): boolean {
    return this.residents.has(id);
  }

  input(id: number, input: unknown): void {
    this.run(() => {
      const resident = this.residents.get(id);
      if (resident) this.enter(resident).actor.onInput(resident.state, input, this);
    });
  }

  deliver(from: number, to: number, message: unknown): void {
    this.run(() => {
      const resident = this.residents.get(to);
      if (resident) this.enter(resident).actor.onMessage(resident.state, message, from, this);
    });
  }

  resetLink(id: number, peer: number): void {
    this.run(() => {
      const resident = this.residents.get(id);
      if (resident) this.enter(resident).actor.onLinkReset(resident.state, peer, this);
    });
  }

  /** Runs a task between handlers, and then all that follows from it. */
  run(task: () => void): void {
    this.tasks.push(task);
    if (this.running) return;
    this.running = true;
    try {
      while (this.tasks.length > 0) {
        const batch = this.tasks;
        this.tasks = [];
        for (const next of batch) next();
      }
      this.running = false;
      this.surroundings.onIdle();
    } catch (error) {
      // It stays marked as running, so that no actor acts on a state that a handler left half changed.
      this.surroundings.onFailure(error);
    }
  }

  // The context of whichever actor is running.

  get id(): number {
    return this.current.id;
  }

  get config(): unknown {
    return this.current.config;
  }

  neighbor(port: number): number {
    throw new RangeError(`it has no port ${port}`);
  }

  portOf(): number {
    return -1;
  }

  random(): number {
    return Math.random();
  }

  send(to: number, message: unknown): void {
    if (this.residents.has(to)) this.deliver(this.id, to, message);
    else this.surroundings.sendAway(this.id, to, message);
  }

  setTimer(timer: string, afterMs: number): void {
    this.clearTimer(timer);
    if (Number.isFinite(afterMs)) this.arm(this.current, timer, this.now + afterMs);
  }

  clearTimer(timer: string): void {
    const { timers } = this.current;
    clearTimeout(timers.get(timer));
    timers.delete(timer);
  }

  emit(event: unknown): void {
    const { onEvent } = this.current;
    this.tasks.push(() => onEvent(event as never));
  }

  private enter(resident: Resident): Resident {
    this.current = resident;
    this.now = monotonicMs();
    return resident;
  }

  private arm(resident: Resident, timer: string, due: number): void {
    const fire = (): void => {
      // Node rounds its timers, and may be up to a millisecond early.
      if (monotonicMs() < due) {
        this.arm(resident, timer, due);
        return;
      }
      resident.timers.delete(timer);
      this.run(() => this.enter(resident).actor.onTimer(resident.state, timer, this));
    };
    resident.timers.set(timer, setTimeout(fire, Math.max(1, Math.ceil(due - monotonicMs()))));
  }
}
