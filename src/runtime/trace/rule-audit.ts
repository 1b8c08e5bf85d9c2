import { Malformed } from "../../graph/malformed.js";
import { type Assumptions, assumedConstants, SHARED_STATE } from "../../model/assumptions.js";
import { IllegalStep } from "../../model/execution.js";
import type { Evaluator, Machine } from "../../model/machine.js";
import type { ParamValues } from "../../model/params.js";
import { probe, SAMPLE_WORK } from "../../model/probe.js";
import type { OutputValue, Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import { holds, MachineSystem } from "../../model/system.js";
import { type Stop, stopOf } from "../rules/summary.js";
import { type Verdict, verdictOf } from "../rules/verdict.js";
import type { CorruptionLine, EditLine, Finding, TraceFooter, TraceHeader } from "./format.js";
import { nodeOf } from "./graph-reader.js";
import { type AuditedMove, MoveAudit } from "./move-audit.js";
import { MoveScanner } from "./move-scanner.js";
import { type Audit, type Line, requireFooter } from "./reader.js";
import { parseFault, parseFooter, parseMove } from "./rule-schema.js";
import { SCRUTINIZED_NODES } from "./scrutiny.js";
import { restore, setState } from "./snapshot.js";

export interface RuleFindings extends Assumptions {
  readonly kind: "rules";
  readonly protocol: string;
  readonly policy: string;
  readonly params: ParamValues;
  /** What the trace says that it is the witness of. A failure has been seen again, where a proof cannot be. */
  readonly finding?: Finding;
  readonly nodes: number;
  readonly moves: number;
  readonly steps: number;
  readonly faults: number;
  /** Moves that overlapped a neighbour's, in a run or a protocol that allows it. */
  readonly overlaps: number;
  readonly converged: boolean;
  /** How it ends. An execution that could go on counts as `max-moves`. */
  readonly stopped: Stop;
  /** In a violation: `property`, the name of an invariant, or `closure`. */
  readonly broken?: string;
  readonly cycleLength?: number;
  readonly outputs: Readonly<Record<string, OutputValue>>;
}

/** Follows a replay. In its machine each node is in the slot of its own index, and it may be read but not changed. */
export interface RuleWatcher {
  begin(machine: Machine, header: TraceHeader): void;
  /** After the moves have taken effect. Outside lockstep a step is one move. */
  step(moves: readonly AuditedMove[]): void;
  beforeFault(): void;
  /** After the fault has taken effect. An edit brings a new machine. */
  fault(machine: Machine, line: CorruptionLine | EditLine): void;
}

/** Follows a rule protocol's trace: its moves, its faults, and what its header and footer claim. */
export class RuleAudit implements Audit<RuleFindings> {
  private readonly scanner: MoveScanner;
  private readonly audit: MoveAudit;
  private readonly assumptions: Assumptions;
  /** The first state, where a claim of the header is about it. */
  private readonly start: { readonly state: Int32Array; readonly legitimate: boolean } | undefined;
  private footer: TraceFooter | undefined = undefined;
  private verdict: Verdict | undefined = undefined;
  private faults = 0;
  private isContinued = false;

  constructor(
    private readonly protocol: Protocol,
    private readonly header: TraceHeader,
    private readonly watcher: RuleWatcher | undefined,
  ) {
    this.scanner = new MoveScanner(protocol);
    const system = restore(protocol, header.seed, header);
    this.audit = new MoveAudit(system, header.allowAdjacent, watcher?.step.bind(watcher));
    const { setup, state } = system.machine;
    probe(protocol, setup, SAMPLE_WORK.run);
    this.start = header.finding?.failure && { state: state.slice(), legitimate: this.holds("legitimate") };
    this.assumptions = {
      graph: header.graphName,
      constants: assumedConstants(protocol, setup, { ...setup.constantSources, ...header.constantSources }),
      links: header.links ?? (header.policy === "network" ? "messages" : SHARED_STATE),
      allowAdjacent: header.allowAdjacent,
    };
    watcher?.begin(system.compiled, header);
  }

  get progress(): number {
    return this.audit.moves;
  }

  skim(bytes: Buffer, at: number): number {
    const { audit, scanner } = this;
    const move = this.footer ? undefined : scanner.scan(bytes, at);
    const node = move ? audit.system.names.findBytes(bytes, scanner.nameStart, scanner.nameEnd) : -1;
    if (!move || node < 0) return at;
    audit.move(node, move);
    return scanner.at;
  }

  take(line: Line): void {
    const { audit } = this;
    if (this.footer) throw new Malformed("it follows the footer");
    if ("start" in line) {
      const move = parseMove(line);
      audit.move(nodeOf(audit.system, move.node), move);
      return;
    }
    audit.endStep();
    if (line.legitimate === true) {
      if (!this.holds("legitimate"))
        throw new IllegalStep("the trace says that the state is legitimate, and it is not");
      this.isContinued = true;
      return;
    }
    if (!("fault" in line)) {
      this.footer = parseFooter(line);
      return;
    }
    const fault = parseFault(line);
    this.watcher?.beforeFault();
    if (fault.fault !== "corrupt") audit.adopt(restore(this.protocol, this.header.seed, fault));
    else for (const { node, state } of fault.nodes) setState(audit.system, nodeOf(audit.system, node), state);
    this.faults++;
    this.isContinued = false;
    this.watcher?.fault(audit.system.compiled, fault);
  }

  end(): void {
    const { moves, converged } = requireFooter(this.footer);
    const failure = this.header.finding?.failure;
    if (moves !== this.progress)
      throw new IllegalStep(`the footer counts ${moves} moves, and the trace has ${this.progress}`);
    this.verdict = verdictOf(this.judge);
    if (converged && !this.verdict.settled)
      throw new IllegalStep("the footer says that the run converged, and it did not");
    if (failure && !this.shows(failure, stopOf(this.verdict)))
      throw new IllegalStep(`the header says that it shows a failure (${failure}), and it does not`);
  }

  findings(): RuleFindings {
    const { audit, protocol, faults, footer, assumptions, verdict = verdictOf(this.judge) } = this;
    const { moves, steps, overlaps, system } = audit;
    const { policy, params, finding } = this.header;
    const { converged, outputs } = verdict;
    const { nodes } = system.machine.setup.graph;
    const broken = this.isContinued && !this.holds("legitimate") ? "closure" : verdict.broken;
    const ending = {
      converged,
      stopped: broken ? "violation" : stopOf(verdict, footer?.cycleLength),
      ...(broken && { broken }),
      cycleLength: footer?.cycleLength,
      outputs,
    };
    const subject = { kind: "rules", protocol: protocol.name, policy, ...assumptions, params, finding, nodes } as const;
    return { ...subject, moves, steps, faults, overlaps, ...ending };
  }

  /** The machine to look at every node with. */
  private get judge(): Evaluator {
    const { machine, compiled } = this.audit.system;
    return machine.setup.graph.nodes <= SCRUTINIZED_NODES ? machine : compiled;
  }

  private holds(condition: "legitimate" | "property"): boolean {
    const { judge } = this;
    return guarded(judge, () => holds(this.protocol, condition, new MachineSystem(judge)));
  }

  /** Whether the execution, now at its end, is the failure that the header says it is. */
  private shows(failure: NonNullable<Finding["failure"]>, stopped: Stop): boolean {
    if (failure === "deadlock") return stopped === "stuck";
    if (failure === "closure") return this.start?.legitimate === true && !this.holds("legitimate");
    if (failure === "livelock") return this.judge.state.every((value, at) => value === this.start?.state[at]);
    return this.holds("legitimate") && !this.holds("property");
  }
}
