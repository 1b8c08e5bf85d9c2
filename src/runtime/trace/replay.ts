import { CoppiceError } from "../../errors.js";
import { Malformed, onLine, readingFile } from "../../graph/malformed.js";
import { checkKnown } from "../../known-options.js";
import { type Assumptions, assumedConstants, SHARED_STATE } from "../../model/assumptions.js";
import { IllegalStep } from "../../model/execution.js";
import { createMachine, type Machine } from "../../model/machine.js";
import type { ParamValues } from "../../model/params.js";
import { probe, SAMPLE_WORK } from "../../model/probe.js";
import type { OutputValue, Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import { holds, MachineSystem } from "../../model/system.js";
import { isModulePath } from "../modules.js";
import { loadProtocol, type Source } from "../rules/definitions.js";
import { type Stop, stopOf, verdictOf } from "../rules/summary.js";
import { Audit, type AuditedMove } from "./audit.js";
import type { CorruptionLine, EditLine, Finding, TraceFooter, TraceHeader } from "./format.js";
import { lineBatches } from "./lines.js";
import { parseFault, parseFooter, parseHeader, parseMove } from "./schema.js";
import { restore, setState } from "./snapshot.js";

export interface ReplayOptions {
  /** Needed for a trace of your own protocol: a replay never loads code that a trace names. */
  readonly protocol?: Source<Protocol>;
  readonly signal?: AbortSignal;
  readonly onProgress?: (moves: number) => void;
}

export interface ReplayResult extends Assumptions {
  /** Whether every move was its rule's, none overlapped a neighbour's, and the footer is true. */
  readonly valid: boolean;
  /** The first thing that is wrong. The counts and the state are those just before it. */
  readonly violation?: { readonly line: number; readonly message: string };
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
  readonly cycleLength?: number;
  readonly outputs: Readonly<Record<string, OutputValue>>;
}

/** Follows a replay. In its machine each node is in the slot of its own index, and it may be read but not changed. */
export interface ReplayWatcher {
  begin(machine: Machine, header: TraceHeader): void;
  /** After the moves have taken effect. Outside lockstep a step is one move. */
  step(moves: readonly AuditedMove[]): void;
  /** After the fault has taken effect. An edit brings a new machine. */
  fault(machine: Machine, line: CorruptionLine | EditLine): void;
}

async function protocolOf(header: TraceHeader, given: Source<Protocol> | undefined): Promise<Protocol> {
  if (given === undefined && (!header.builtIn || isModulePath(header.protocol))) {
    const need = `the trace is of ${JSON.stringify(header.protocol)}, which is not built in`;
    throw new CoppiceError(
      "USAGE",
      `${need}: give its module with --protocol, since a replay never loads code that a trace names`,
    );
  }
  const protocol = await loadProtocol(given ?? header.protocol);
  if (protocol.name === header.protocol) return protocol;
  throw new CoppiceError("MISMATCH", `the trace is of ${JSON.stringify(header.protocol)}, not of ${protocol.name}`);
}

function parseLine(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    throw new Malformed("it is not JSON, as each line of a trace must be");
  }
}

class Replay {
  readonly audit: Audit;
  footer: TraceFooter | undefined;
  private readonly protocol: Protocol;
  private readonly header: TraceHeader;
  private readonly watcher: ReplayWatcher | undefined;
  private readonly assumptions: Assumptions;
  /** The first state, where a claim of the header is about it. */
  private readonly start: { readonly state: Int32Array; readonly legitimate: boolean } | undefined;
  private faults = 0;

  constructor(protocol: Protocol, header: TraceHeader, watcher: ReplayWatcher | undefined) {
    this.protocol = protocol;
    this.header = header;
    this.watcher = watcher;
    this.audit = new Audit(restore(protocol, header.seed, header), header.allowAdjacent, watcher?.step.bind(watcher));
    const { setup, state } = this.audit.system.machine;
    probe(protocol, setup, SAMPLE_WORK.run);
    this.start = header.finding?.failure && { state: state.slice(), legitimate: this.isLegitimate() };
    this.assumptions = {
      graph: header.graphName,
      constants: assumedConstants(protocol, setup, { ...setup.constantSources, ...header.constantSources }),
      links: header.links ?? (header.policy === "network" ? "messages" : SHARED_STATE),
      allowAdjacent: header.allowAdjacent,
    };
    watcher?.begin(this.compiled(), header);
  }

  /** A watcher looks at far more than the audit does, so it gets a fast machine on the same state. */
  private compiled(): Machine {
    const { protocol, setup, state, moveCounts } = this.audit.system.machine;
    return createMachine(protocol, setup, state, moveCounts);
  }

  private isLegitimate(): boolean {
    const { machine } = this.audit.system;
    return guarded(machine, () => holds(this.protocol, "legitimate", new MachineSystem(machine)));
  }

  /** Whether the execution, now at its end, is the failure that the header says it is. */
  private shows(failure: NonNullable<Finding["failure"]>, stopped: Stop): boolean {
    const { machine } = this.audit.system;
    if (failure === "deadlock") return stopped === "stuck";
    if (failure === "closure") return this.start?.legitimate === true && !this.isLegitimate();
    if (failure === "livelock") return machine.state.every((value, at) => value === this.start?.state[at]);
    return this.isLegitimate() && !guarded(machine, () => holds(this.protocol, "property", new MachineSystem(machine)));
  }

  take(line: Record<string, unknown>): void {
    const { audit } = this;
    if (this.footer) throw new Malformed("it follows the footer");
    if ("start" in line) {
      audit.move(parseMove(line));
      return;
    }
    audit.endStep();
    if (!("fault" in line)) {
      this.footer = parseFooter(line);
      if (this.footer.moves !== audit.moves)
        throw new IllegalStep(`the footer counts ${this.footer.moves} moves, and the trace has ${audit.moves}`);
      return;
    }
    const fault = parseFault(line);
    if (fault.fault === "corrupt") for (const { node, state } of fault.nodes) setState(audit.system, node, state);
    else audit.adopt(restore(this.protocol, this.header.seed, fault));
    this.faults++;
    this.watcher?.fault(this.compiled(), fault);
  }

  result(line: number, problem: string | undefined): ReplayResult {
    const { audit, protocol, faults, footer } = this;
    const { moves, steps, overlaps, system } = audit;
    const { converged, settled, terminal, outputs } = verdictOf(system.machine);
    const { policy, params, finding } = this.header;
    const stopped = stopOf({ converged, settled, terminal }, footer?.cycleLength);
    let message = problem;
    if (footer?.converged && !settled) message ??= "the footer says that the run converged, and it did not";
    if (finding?.failure && !this.shows(finding.failure, stopped))
      message ??= `the header says that it shows a failure (${finding.failure}), and it does not`;
    const violation = message === undefined ? undefined : { line, message };
    const { nodes } = system.machine.setup.graph;
    return {
      valid: !violation,
      violation,
      protocol: protocol.name,
      policy,
      ...this.assumptions,
      params,
      finding,
      nodes,
      moves,
      steps,
      faults,
      overlaps,
      converged,
      stopped,
      cycleLength: footer?.cycleLength,
      outputs,
    };
  }
}

/** Re-executes a trace on this thread, in bounded memory, and audits every move. */
export function replay(path: string, options: ReplayOptions = {}, watcher?: ReplayWatcher): Promise<ReplayResult> {
  return readingFile(path, async () => {
    checkKnown("replay", options, ["protocol", "signal", "onProgress"]);
    let replaying: Replay | undefined;
    let line = 0;
    let lastLine = 0;
    try {
      for await (const batch of lineBatches(path, options.signal)) {
        for (const text of batch) {
          line++;
          if (text.length < 8 && text.trim() === "") continue;
          lastLine = line;
          if (replaying) replaying.take(parseLine(text));
          else {
            const header = parseHeader(parseLine(text.trim()));
            replaying = new Replay(await protocolOf(header, options.protocol), header, watcher);
          }
        }
        options.onProgress?.(replaying?.audit.moves ?? 0);
      }
    } catch (error) {
      if (replaying && error instanceof IllegalStep) return replaying.result(line, error.message);
      throw onLine(error, line);
    }
    if (!replaying?.footer)
      throw new Malformed(replaying ? "it has no footer, so it was cut short" : "it is empty", lastLine);
    return replaying.result(lastLine, undefined);
  });
}
