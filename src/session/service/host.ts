import type { ActorTypes, DefinedActor } from "../../model/actor.js";
import { Context, INPUT, LINK_RESET, MESSAGE, START, TIMER } from "../../model/actors/context.js";
import { edgelessGraph } from "../../model/actors/setup.js";
import { chooseSeed } from "../../random.js";
import { monotonicMs } from "../clock.js";

/** What lies beyond the actors of one service thread. */
export interface HostOwner {
  sendAway(from: number, to: number, message: unknown): void;
  /** Called before the actors do anything, each time that they have been idle. */
  onBusy(): void;
  /** Called when the actors have nothing left to do. */
  onIdle(): void;
  onFailure(error: unknown): void;
}

interface HostedActor {
  readonly id: number;
  readonly actor: DefinedActor;
  readonly config: unknown;
  readonly timers: Map<string, NodeJS.Timeout>;
  readonly onEvent: (event: never) => void;
  state: unknown;
}

/** Runs actors in real time. Messages between them go by reference, and all are handled before the event loop turns. */
export class Host extends Context {
  now = 0;
  readonly incarnation = 0;
  private readonly actors = new Map<number, HostedActor>();
  private tasks: (() => void)[] = [];
  private current!: HostedActor;
  private running = false;

  constructor(private readonly owner: HostOwner) {
    const seed = chooseSeed(undefined);
    const constants = { nodeConstants: {}, edgeConstants: {}, constantSources: {} };
    super({ graph: edgelessGraph(0), seed, params: {}, config: undefined, ...constants });
  }

  /** Returns the actor's state. */
  add<State, Types extends ActorTypes>(
    id: number,
    actor: DefinedActor<State, Types>,
    config: Types["config"],
    onEvent: (event: Types["event"]) => void,
  ): State {
    const hosted: HostedActor = {
      id,
      actor: actor as DefinedActor,
      config,
      timers: new Map(),
      onEvent,
      state: undefined,
    };
    this.actors.set(id, hosted);
    this.become(hosted);
    hosted.state = this.initialState(hosted.actor);
    this.leave();
    this.handle(id, START, -1, undefined);
    return hosted.state as State;
  }

  remove(id: number): void {
    for (const timer of this.actors.get(id)?.timers.values() ?? []) clearTimeout(timer);
    this.actors.delete(id);
  }

  has(id: number): boolean {
    return this.actors.has(id);
  }

  input(id: number, input: unknown): void {
    this.handle(id, INPUT, -1, input);
  }

  deliver(from: number, to: number, message: unknown): void {
    this.handle(to, MESSAGE, from, message);
  }

  resetLink(id: number, peer: number): void {
    this.handle(id, LINK_RESET, peer, undefined);
  }

  /** Runs a task between handlers, and then all that follows from it. */
  run(task: () => void): void {
    if (this.running) {
      this.tasks.push(task);
      return;
    }
    this.running = true;
    try {
      this.owner.onBusy();
      this.tasks.push(task);
      while (this.tasks.length > 0) {
        const batch = this.tasks;
        this.tasks = [];
        for (const next of batch) next();
      }
      this.running = false;
      this.owner.onIdle();
    } catch (error) {
      // It stays marked as running, so that no actor acts on a state that a handler left half changed.
      this.owner.onFailure(error);
    }
  }

  /** Any id may be that of an actor in another process. */
  protected override exists(): boolean {
    return true;
  }

  protected post(to: number, message: unknown): void {
    if (this.actors.has(to)) this.deliver(this.id, to, message);
    else this.owner.sendAway(this.id, to, message);
  }

  protected arm(timer: string, afterMs: number): void {
    this.disarm(timer);
    this.schedule(this.current, timer, this.now + afterMs);
  }

  protected disarm(timer: string): void {
    const { timers } = this.current;
    clearTimeout(timers.get(timer));
    timers.delete(timer);
  }

  protected publish(event: unknown): void {
    const { onEvent } = this.current;
    this.tasks.push(() => onEvent(event as never));
  }

  private handle(id: number, kind: number, peer: number, payload: unknown): void {
    this.run(() => {
      const hosted = this.actors.get(id);
      if (!hosted) return;
      this.become(hosted);
      this.dispatch(hosted.actor, hosted.state, kind, peer, payload);
      this.leave();
    });
  }

  /** Actors come and go, so they share one slot, and with it one count of draws. */
  private become(hosted: HostedActor): void {
    this.current = hosted;
    this.config = hosted.config;
    this.now = monotonicMs();
    this.enter(hosted.id, 0);
  }

  private schedule(hosted: HostedActor, timer: string, due: number): void {
    const fire = (): void => {
      // Node rounds its timers, and may be up to a millisecond early.
      if (monotonicMs() < due) {
        this.schedule(hosted, timer, due);
        return;
      }
      hosted.timers.delete(timer);
      this.handle(hosted.id, TIMER, hosted.id, timer);
    };
    hosted.timers.set(timer, setTimeout(fire, Math.max(1, Math.ceil(due - monotonicMs()))));
  }
}
