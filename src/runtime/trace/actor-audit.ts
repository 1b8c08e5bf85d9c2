import * as z from "zod/mini";
import { CoppiceError, usage } from "../../errors.js";
import { Malformed } from "../../graph/malformed.js";
import type { DefinedActor } from "../../model/actor.js";
import { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import { createActorSetup } from "../../model/actors/setup.js";
import { type ActorStep, isFault } from "../../model/actors/steps.js";
import { type BrokenCondition, IllegalStep } from "../../model/execution.js";
import type { ParamValues } from "../../model/params.js";
import type { OutputValue } from "../../model/protocol.js";
import { checkGraph } from "../../model/setup.js";
import { type ActorEnding, type ActorFooter, type ActorHeader, ENDINGS } from "./actor-format.js";
import { FirstBreach } from "./first-breach.js";
import { count, graphSchema, isCount, nodeOf, paramsSchema, type RestoredGraph, restoreGraph } from "./graph-reader.js";
import { type Audit, checkLine, type Line, requireFooter } from "./reader.js";
import { isScrutinized } from "./scrutiny.js";
import { StepScanner } from "./step-scanner.js";

export interface ActorFindings extends Pick<ActorEnding, "stopped" | "events" | "messages" | "timeMs"> {
  readonly kind: "actors";
  readonly protocol: string;
  readonly params: ParamValues;
  readonly nodes: number;
  readonly steps: number;
  /** How often each kind of fault struck, for those that did. */
  readonly faults: Readonly<Record<string, number>>;
  /** The condition that failed. A valid counterexample has this, or an `error`. */
  readonly broken?: BrokenCondition;
  /** What the last step threw. */
  readonly error?: string;
  readonly outputs: Readonly<Record<string, OutputValue>>;
}

/** Follows a replay. It may read the machine, but not change it. */
export interface ActorWatcher {
  begin(machine: ActorMachine, header: ActorHeader): void;
  /** `take` takes the step, and returns false if a handler threw. `pending` is the message or timer that it takes up. */
  step(step: ActorStep, pending: Pending | undefined, take: () => boolean): void;
}

const chance = z.optional(z.number());
const headerSchema = z.object({
  protocol: z.string(),
  builtIn: z.boolean(),
  seed: count,
  params: paramsSchema,
  config: z.optional(z.unknown()),
  needsConfig: z.optional(z.boolean()),
  policy: z.optional(z.string()),
  graphName: z.optional(z.string()),
  wire: z.optional(z.object({ delay: z.optional(z.any()), loss: chance, duplication: chance, reordering: chance })),
  sampleMs: z.optional(z.number()),
  stoppedClock: z.optional(z.boolean()),
  tool: z.optional(z.enum(["verify", "fuzz"])),
  verdict: z.optional(
    z.object({
      holds: z.boolean(),
      violation: z.optional(z.object({ kind: z.string(), name: z.string() })),
      ...{ drops: count, duplicates: count, crashes: count, states: z.optional(count), runs: z.optional(count) },
    }),
  ),
  graph: graphSchema,
});

const footerSchema = z.object({
  steps: count,
  stopped: z.enum(ENDINGS),
  violation: z.optional(z.object({ kind: z.enum(["always", "atEnd"]), name: z.string() })),
  events: count,
  messages: count,
  timeMs: z.number(),
  outputs: z.optional(z.record(z.string(), z.union([z.number(), z.string(), z.boolean(), z.null()]))),
});

export function parseActorHeader(line: Line): ActorHeader {
  return checkLine(headerSchema, line, "the header of an actor's trace");
}

/** Takes each step on the reference machine. */
export class ActorAudit implements Audit<ActorFindings> {
  progress = 0;
  private readonly machine: ActorMachine;
  private readonly restored: RestoredGraph;
  private readonly scanner: StepScanner;
  private readonly breach: FirstBreach;
  private readonly verdict: ActorHeader["verdict"];
  private readonly faults: Record<string, number> = {};
  private footer: ActorFooter | undefined = undefined;
  private error: string | undefined = undefined;
  private events = 0;

  constructor(
    actor: DefinedActor,
    header: ActorHeader,
    given: unknown,
    private readonly watcher: ActorWatcher | undefined,
  ) {
    const { seed, params, config = given, stoppedClock } = header;
    if (header.needsConfig && given === undefined) {
      usage("the run had a config that JSON cannot hold: give it to replay() as config");
    }
    this.restored = restoreGraph(header.graph);
    checkGraph(actor, this.restored.graph);
    const setup = createActorSetup(actor, this.restored.graph, { seed, params, config });
    this.machine = new ActorMachine(actor, setup, { stoppedClock });
    this.scanner = new StepScanner(this.restored);
    this.breach = new FirstBreach(this.machine);
    this.verdict = header.verdict;
    watcher?.begin(this.machine, header);
  }

  skim(bytes: Buffer, at: number): number {
    const step = this.footer ? undefined : this.scanner.scan(bytes, at);
    if (!step) return at;
    this.follow(step);
    return this.scanner.at;
  }

  take(line: Line): void {
    if (this.footer) throw new Malformed("it follows the footer");
    if (line.kind === undefined) this.footer = checkLine(footerSchema, line, "a step or the footer");
    else this.follow(this.stepOf(line));
  }

  end(): void {
    const footer = requireFooter(this.footer);
    const found = this.findings();
    const confirm = (what: string, claimed: unknown, seen: unknown): void => {
      const [claim, fact] = [claimed, seen].map((value) => JSON.stringify(value ?? null));
      if (claim !== fact) throw new IllegalStep(`the footer gives ${what} as ${claim}, and the replay gives ${fact}`);
    };
    if (this.error && footer.stopped !== "error") throw new IllegalStep(`the step before it threw: ${this.error}`);
    confirm("steps", footer.steps, found.steps);
    if (footer.violation && !this.breaks(footer.violation)) {
      throw new IllegalStep(`the footer says that the condition ${footer.violation.name} fails here, and it does not`);
    }
    const { broken, step } = this.breach;
    if (broken && !footer.violation && !this.error) {
      throw new IllegalStep(`the condition ${broken.name} fails after step ${step}, and the footer does not say so`);
    }
    this.confirmVerdict();
    // A run that met its time limit may have had only faults left to come.
    if (footer.stopped !== "until") confirm("the ending", footer.stopped, found.stopped);
    // A simulation does not count the handlers of a step that throws as a trace does.
    if (this.error) return;
    for (const name of ["events", "messages"] as const) confirm(name, footer[name], found[name]);
    if (footer.stopped !== "until" || footer.timeMs < this.machine.now)
      confirm("timeMs", footer.timeMs, this.machine.now);
    for (const [name, value] of Object.entries(footer.outputs ?? {})) confirm(name, value, found.outputs[name]);
  }

  findings(): ActorFindings {
    const { machine, footer, error, events, faults, progress: steps } = this;
    const { actor, setup, messages, now } = machine;
    const isWhole = machine.begun && !error;
    const wasCut = footer?.stopped === "until";
    const claimed = footer?.violation && this.breaks(footer.violation) ? footer.violation : undefined;
    const last = (): BrokenCondition | undefined => (wasCut ? machine.observer.broken("always") : machine.broken());
    const broken = isWhole ? (claimed ?? this.breach.broken ?? last()) : undefined;
    const stopped = error ? "error" : broken ? "violation" : machine.ready.length === 0 && !wasCut ? "idle" : "until";
    const timeMs = wasCut ? Math.max(now, footer.timeMs) : now;
    const system = { kind: "actors", protocol: actor.name, params: setup.params, nodes: setup.graph.nodes } as const;
    const outputs = isWhole ? machine.outputs() : {};
    return { ...system, steps, events, messages, timeMs, faults, stopped, broken, error, outputs };
  }

  /** A search may also find what one execution cannot show, such as a livelock or a monitor's condition. */
  private confirmVerdict(): void {
    const { holds, violation } = this.verdict ?? {};
    if (holds && (this.error || this.breach.broken)) {
      throw new IllegalStep("the header says that the search found nothing wrong, and these steps go wrong");
    }
    if (violation?.kind !== "always" && violation?.kind !== "atEnd") return;
    if (!Object.hasOwn(this.machine.actor[violation.kind], violation.name) || this.breaks(violation)) return;
    throw new IllegalStep(`the header says that these steps break the condition ${violation.name}, and they do not`);
  }

  private follow(step: ActorStep): void {
    if (this.error) throw new IllegalStep(`the step before it threw: ${this.error}`);
    const pending = this.machine.pendingOf(step);
    if (this.watcher) this.watcher.step(step, pending, () => this.apply(step, pending));
    else this.apply(step, pending);
  }

  private breaks({ kind, name }: BrokenCondition): boolean {
    if (this.breach.broken?.kind === kind && this.breach.broken.name === name) return true;
    const { actor, observer, ready, begun } = this.machine;
    const when = kind as "always" | "atEnd";
    const applies = begun && !this.error && Object.hasOwn(actor[when], name);
    return applies && (when === "always" || ready.length === 0) && !observer.holds(when, name);
  }

  private apply(step: ActorStep, pending: Pending | undefined): boolean {
    const { machine, faults } = this;
    machine.rehearsing = isScrutinized(this.progress);
    try {
      machine.apply(step, pending);
    } catch (error) {
      if (!(error instanceof CoppiceError)) throw error;
      this.error = error.message;
    }
    if (!this.error) this.breach.look(step.kind);
    this.progress++;
    this.events += machine.handlings.length;
    if (isFault(step)) faults[step.kind] = (faults[step.kind] ?? 0) + 1;
    return this.error === undefined;
  }

  /** Turns names into ids, in place. Steps are nearly all of a trace, and a schema would double their time. */
  private stepOf(line: Line): ActorStep {
    const { kind, draws = [], constants = {} } = line;
    let whole = typeof kind === "string" && typeof line.time === "number" && Array.isArray(draws);
    if (kind === "deliver" || kind === "drop" || kind === "duplicate") {
      line.from = this.idOf(line.from);
      whole &&= isCount(line.number);
    } else if (kind === "timer") whole &&= typeof line.timer === "string";
    else if (kind === "reset" || kind === "add-edge" || kind === "remove-edge") {
      line.peer = this.idOf(line.peer);
      whole &&=
        kind === "reset" ? isCount(line.incarnation) : Object.values(constants ?? [null]).every(Number.isFinite);
    } else whole &&= !("peer" in line || "number" in line);
    if (kind === "partition") line.nodes = [line.nodes].flat().map((name) => this.idOf(name));
    else if (kind !== "heal") line.node = this.idOf(line.node);
    if (whole) return line as unknown as ActorStep;
    throw new Malformed("a step needs its time, and the members that its kind has");
  }

  private idOf(name: unknown): number {
    if (typeof name === "string") return nodeOf(this.restored, name);
    if (isCount(name) && name >= this.restored.graph.nodes) return name;
    throw new Malformed("a step names a node by its name as text, and a spawned actor by its id");
  }
}
