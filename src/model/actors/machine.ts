import { inspect } from "node:util";
import { quoted } from "../../graph/names.js";
import type { DefinedActor } from "../actor.js";
import { type BrokenCondition, type Execution, IllegalStep } from "../execution.js";
import { deepFreeze } from "../plain-data.js";
import type { OutputValue } from "../protocol.js";
import { INPUT, LINK_DOWN, LINK_RESET, LINK_UP, MESSAGE, START, TIMER } from "./context.js";
import { Evaluator } from "./evaluator.js";
import { Mail, Resident } from "./mail.js";
import { compareDue, Entry, type OnReady, type Pending } from "./pending.js";
import type { ActorSetup } from "./setup.js";
import type { ActorStep, SystemFault } from "./steps.js";
import { Observer, type SystemSource } from "./system.js";
import type { Topology } from "./topology.js";
import { Wire, type WireOptions } from "./wire.js";

export interface MachineOptions extends WireOptions {
  /** Runs each handler once and freezes nothing, which is several times as fast and catches no slips. */
  readonly trusting?: boolean;
  /** Keeps `self.now` at 0, as an exhaustive check may assume. */
  readonly stoppedClock?: boolean;
}

/** One run of a handler. */
export interface Handling {
  readonly node: number;
  readonly sent: readonly Pending[];
  readonly events: readonly unknown[];
}

/** Conditions are watched for changes until they have read about this many states, and then ever more rarely. */
const GUARDED_READS = 250_000;

const OTHER_FAULTS = ["crash", "restart", "leave", "join", "pause", "resume", "partition", "heal"];

/** The reference machine for message actors: what it accepts is what an actor's definition means. */
export class ActorMachine implements Execution<ActorStep>, SystemSource {
  now = 0;
  messages = 0;
  /** The handlers that the last step ran. */
  handlings: Handling[] = [];
  readonly wire: Wire;
  readonly topology: Topology;
  readonly observer: Observer;
  private readonly evaluator: Evaluator;
  private readonly mail: Mail;
  /** The residents on nodes, which a condition may go through after every step. */
  private readonly nodes: readonly Resident[];

  constructor(
    readonly actor: DefinedActor,
    readonly setup: ActorSetup,
    private readonly options: MachineOptions = {},
  ) {
    this.wire = new Wire(options, setup.seed);
    this.evaluator = new Evaluator(setup, options.trusting ?? false);
    this.topology = this.evaluator.topology;
    this.mail = new Mail(actor.links === "reliable", this.topology, this.wire);
    this.observer = new Observer(actor, setup, this, options.trusting ? 0 : GUARDED_READS / setup.graph.nodes);
    for (let id = 0; id < setup.graph.nodes; id++) this.admit(id, actor, setup.config);
    this.nodes = [...this.mail.residents.values()];
    this.awaitStart(0);
  }

  /** Whether every node has started. They do so first, in node order. */
  get begun(): boolean {
    return this.mail.open;
  }

  /** What can happen now, in no particular order. */
  get ready(): readonly Pending[] {
    return this.mail.ready.entries;
  }

  /** What the last step's handlers drew. */
  get drawn(): readonly number[] {
    return this.evaluator.drawn;
  }

  set onReady(listener: OnReady) {
    this.mail.ready.onReady = listener;
  }

  /** Turned off, it runs each handler once, and still freezes messages. */
  set rehearsing(on: boolean) {
    this.evaluator.rehearsing = on;
  }

  possible(): ActorStep[] {
    return this.ready.toSorted(compareDue).map((pending) => this.stepOf(pending));
  }

  /** The step that something ready would be. A datagram that cannot reach its receiver is dropped. */
  stepOf(pending: Pending): ActorStep {
    const { kind, node, from, number, payload } = pending;
    const time = Math.max(this.now, pending.due);
    if (kind === "start") return { kind, node, time };
    if (kind === "timer") return { kind, node, timer: payload as string, time };
    if (kind === "reset") return { kind, node, peer: from, incarnation: this.mail.at(from).incarnation, time };
    return { kind: this.mail.isDoomed(pending as Entry) ? "drop" : "deliver", node, from, number, time };
  }

  /** The message, timer or start that a step takes up. Of a message's copies, it is the one that is due first. */
  pendingOf(step: ActorStep): Pending | undefined {
    const resident = "node" in step ? this.mail.residents.get(step.node) : undefined;
    if (step.kind === "timer") return resident?.timers.get(step.timer);
    if (step.kind === "start") return resident?.status === "new" ? first(resident.inbox, "start") : undefined;
    if (!("number" in step)) return undefined;
    let soonest = this.mail.residents.get(step.from)?.outbox.get(step.number);
    if (soonest?.node !== step.node) return undefined;
    for (let copy = soonest.copy; copy; copy = copy.copy) if (copy.due <= soonest.due) soonest = copy;
    return soonest;
  }

  /** `pending` picks one of a message's copies. */
  apply(step: ActorStep, pending: Pending | undefined = this.pendingOf(step)): void {
    const happens = pending !== undefined && step.kind !== "duplicate" && step.kind !== "drop";
    const time = step.time ?? Math.max(this.now, happens ? pending.due : 0);
    const problem = this.problemOf(step, pending as Entry | undefined, time);
    if (problem) throw new IllegalStep(problem);
    this.now = time;
    this.handlings = [];
    this.evaluator.now = this.options.stoppedClock ? 0 : time;
    this.evaluator.choose(step.draws);
    this.carryOut(step, pending as Entry);
  }

  describe(step: ActorStep): string {
    const name = (id: number): string => quoted(this.topology.nameOf(id));
    const show = (value: unknown): string =>
      inspect(value, { depth: 4, breakLength: Number.POSITIVE_INFINITY, compact: true });
    if (step.kind === "heal") return "the partitions heal";
    if (step.kind === "partition") return `${step.nodes.map(name).join(", ")} are cut off from the rest`;
    const node = name(step.node);
    if ("number" in step) {
      const message = `${show(this.pendingOf(step)?.payload)} from ${name(step.from)}`;
      if (step.kind === "deliver") return `${node} gets ${message}`;
      return `${message} to ${node} is ${step.kind === "drop" ? "dropped" : "duplicated"}`;
    }
    if (step.kind === "timer") return `the timer ${quoted(step.timer)} of ${node} fires`;
    if (step.kind === "input") return `${node} gets the input ${show(step.input)}`;
    if (step.kind === "reset") return `${node} learns that ${name(step.peer)} has restarted`;
    if ("peer" in step) return `the edge ${node} -- ${name(step.peer)} ${step.kind === "add-edge" ? "comes" : "goes"}`;
    if (step.kind === "restart" && this.isUp(step.node)) return `${node} crashes and restarts`;
    return `${node} ${step.kind === "crash" ? "crashes" : `${step.kind}s`}`;
  }

  state(node: number): unknown {
    return structuredClone(this.stateOf(node));
  }

  outputs(): Record<string, OutputValue> {
    return this.observer.outputs();
  }

  broken(): BrokenCondition | undefined {
    if (!this.begun) return undefined;
    return this.observer.broken("always") ?? (this.ready.length === 0 ? this.observer.broken("atEnd") : undefined);
  }

  /** The live state, which the caller must leave alone. */
  stateOf(id: number): unknown {
    return this.residentOf(id)?.state;
  }

  isUp(id: number): boolean {
    return this.residentOf(id)?.status === "up";
  }

  spawnedStates(actor: DefinedActor): unknown[] {
    const spawned = [...this.mail.residents.values()].slice(this.nodes.length);
    const running = spawned.filter((resident) => resident.actor.name === actor.name && resident.status === "up");
    return running.sort((one, other) => one.id - other.id).map(({ state }) => state);
  }

  /** Lets the event loop turn, and throws if a callback that a handler left behind has used `self` by then. */
  settle(): Promise<void> {
    return this.evaluator.settle();
  }

  private residentOf(id: number): Resident | undefined {
    return id < this.nodes.length ? this.nodes[id] : this.mail.residents.get(id);
  }

  private problemOf(step: ActorStep, pending: Entry | undefined, time: number): string | undefined {
    const { residents } = this.mail;
    if (!(time >= this.now && Number.isFinite(time))) return `its time, ${time}, is before ${this.now}`;
    const stranger = pending ? undefined : idsOf(step).find((id) => !residents.has(id));
    if (stranger !== undefined) return `there is no actor with the id ${stranger}`;
    if (step.kind === "start") return pending?.ready ? undefined : "it is not that actor's turn to start";
    if (!this.begun) return "not every node has started";
    if (step.kind === "drop" || step.kind === "duplicate") {
      if (this.actor.links === "reliable") return "reliable links neither drop nor duplicate";
      return pending ? undefined : "no such message is in flight";
    }
    if (step.kind === "add-edge" || step.kind === "remove-edge") {
      const joinable = step.node !== step.peer && Math.max(step.node, step.peer) < this.setup.graph.nodes;
      return joinable ? undefined : "an edge joins two different nodes";
    }
    if (step.kind !== "deliver" && step.kind !== "timer" && step.kind !== "input" && step.kind !== "reset") {
      return OTHER_FAULTS.includes(step.kind) ? undefined : `there is no kind of step called ${step.kind}`;
    }
    const resident = this.mail.at(step.node);
    if (resident.status !== "up" || resident.paused) return "its actor is not running";
    if (step.kind === "input") return undefined;
    if (step.kind === "reset") {
      return this.mail.isNews(resident, this.mail.at(step.peer), step.incarnation) ? undefined : "no reset is owed";
    }
    if (!pending) return step.kind === "timer" ? "no such timer is set" : "no such message is in flight";
    if (step.kind === "timer") return time < pending.due ? `the timer is not due until ${pending.due}` : undefined;
    if (!this.topology.connects(step.from, step.node)) return "no mail passes between the two";
    return pending.ready ? undefined : "an earlier message or a reset on its link must come first";
  }

  private carryOut(step: ActorStep, pending: Entry): void {
    const { mail, now } = this;
    if (step.kind === "duplicate") {
      const { node, from, number, payload } = pending;
      mail.add(new Entry("message", node, from, number, payload, now + this.wire.delayOf(from, number, 1)));
      return;
    }
    mail.remove(pending);
    if (step.kind === "start") {
      this.start(mail.at(step.node));
      if (!this.begun) this.awaitStart(step.node + 1);
    } else if (step.kind === "deliver") {
      mail.delivered(pending, now);
      this.handle(mail.at(step.node), MESSAGE, step.from, pending.payload);
    } else if (step.kind === "reset") {
      mail.reset(mail.at(step.node), mail.at(step.peer), step.incarnation, now);
      this.handle(mail.at(step.node), LINK_RESET, step.peer, undefined);
    } else if (step.kind === "timer") this.handle(mail.at(step.node), TIMER, step.node, step.timer);
    else if (step.kind === "input") {
      const input = structuredClone(step.input);
      this.handle(mail.at(step.node), INPUT, -1, this.options.trusting ? input : deepFreeze(input));
    } else if (step.kind !== "drop") this.suffer(step as SystemFault);
  }

  private suffer(fault: SystemFault): void {
    const { mail, topology } = this;
    const changes = topology.apply(fault);
    if (fault.kind === "partition" || fault.kind === "heal") this.refreshEveryone();
    else if ("peer" in fault) for (const id of [fault.node, fault.peer]) mail.refreshAll(mail.at(id));
    else this.befall(mail.at(fault.node), fault.kind);
    for (const { node, peer, up } of changes) {
      if (this.isUp(node)) this.handle(mail.at(node), up ? LINK_UP : LINK_DOWN, peer, undefined);
    }
  }

  private befall(resident: Resident, kind: SystemFault["kind"]): void {
    if (kind === "crash" || kind === "restart") this.halt(resident, "down");
    if (kind === "leave") this.halt(resident, "gone");
    if (kind === "restart" && resident.status === "down") this.restart(resident);
    if (kind === "join" && resident.status === "gone") {
      resident.state = undefined;
      this.restart(resident);
    }
    if (kind === "pause" || kind === "resume") {
      resident.paused = kind === "pause" && resident.status === "up";
      this.mail.refreshAll(resident);
    }
  }

  private admit(id: number, actor: DefinedActor, config: unknown): void {
    const { residents } = this.mail;
    residents.set(id, new Resident(id, residents.size, actor, config));
  }

  private awaitStart(node: number): void {
    this.mail.open = node === this.setup.graph.nodes;
    if (this.mail.open) this.refreshEveryone();
    else this.mail.add(new Entry("start", node, -1, node, undefined, 0));
  }

  private start(resident: Resident): void {
    resident.status = "up";
    this.handle(resident, START, -1, undefined);
    this.mail.refreshAll(resident);
  }

  private restart(resident: Resident): void {
    resident.incarnation++;
    this.mail.restarted(resident, this.now);
    this.start(resident);
  }

  private halt(resident: Resident, status: "down" | "gone" | "stopped"): void {
    if (resident.status === "gone" || resident.status === "stopped") return;
    resident.status = status;
    resident.paused = false;
    this.mail.crashed(resident);
  }

  private refreshEveryone(): void {
    for (const resident of this.mail.residents.values()) this.mail.refreshAll(resident);
  }

  private handle(resident: Resident, kind: number, peer: number, payload: unknown): void {
    const { mail, now } = this;
    const { id } = resident;
    const handling = { node: id, sent: [] as Pending[], events: [] as unknown[] };
    const effects = this.evaluator.evaluate(resident, kind, peer, payload);
    this.handlings.push(handling);
    for (const effect of effects) {
      if ("timer" in effect) mail.remove(resident.timers.get(effect.timer));
      if (effect.kind === "send") handling.sent.push(mail.send(resident, effect.to, effect.message, now));
      else if (effect.kind === "emit") handling.events.push(effect.event);
      else if (effect.kind === "set-timer") {
        mail.add(new Entry("timer", id, id, resident.numbered++, effect.timer, now + effect.afterMs));
      } else if (effect.kind === "spawn") {
        this.admit(effect.id, effect.actor, effect.config);
        mail.add(new Entry("start", effect.id, id, resident.numbered++, undefined, now));
      }
    }
    this.messages += handling.sent.length;
    if (effects.some((effect) => effect.kind === "stop")) this.halt(resident, "stopped");
  }
}

function idsOf(step: ActorStep): readonly number[] {
  if (step.kind === "heal") return [];
  return step.kind === "partition" ? step.nodes : "peer" in step ? [step.node, step.peer] : [step.node];
}

function first(entries: Iterable<Entry>, kind: Pending["kind"]): Entry | undefined {
  for (const entry of entries) if (entry.kind === kind) return entry;
  return undefined;
}
