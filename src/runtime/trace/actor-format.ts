import type { WireOptions } from "../../model/actors/wire.js";
import type { BrokenCondition } from "../../model/execution.js";
import type { ParamValues } from "../../model/params.js";
import type { OutputValue } from "../../model/protocol.js";
import type { TracedGraph } from "./graph-text.js";

/** What `verify` or `fuzz` concluded, and under which bounds on faults. If it has no counterexample, the steps are a sample. */
export interface TracedVerdict {
  readonly holds: boolean;
  readonly violation?: BrokenCondition;
  readonly drops: number;
  readonly duplicates: number;
  readonly crashes: number;
  /** How far it searched. */
  readonly states?: number;
  readonly runs?: number;
}

/** What a header says about an execution of actors, beside its setup. */
export interface ActorRunInfo {
  readonly policy?: string;
  readonly graphName?: string;
  /** What the network did to messages. A replay does not draw from it: each step has its time. */
  readonly wire?: WireOptions;
  readonly sampleMs?: number;
  /** Whether `self.now` stayed at 0. */
  readonly stoppedClock?: boolean;
  /** The tool that wrote it. */
  readonly tool?: "verify" | "fuzz";
  readonly verdict?: TracedVerdict;
}

export interface ActorHeader extends ActorRunInfo {
  readonly protocol: string;
  readonly builtIn: boolean;
  readonly seed: number;
  readonly params: ParamValues;
  readonly config?: unknown;
  /** The run had a config that JSON cannot hold, so a replay must be given it. */
  readonly needsConfig?: boolean;
  readonly graph: TracedGraph;
}

export const ENDINGS = ["idle", "until", "violation", "error"] as const;

/** How an execution ended. A replay confirms all of it. */
export interface ActorEnding {
  /** `until`: it could have gone on. `error`: the last step threw. */
  readonly stopped: (typeof ENDINGS)[number];
  readonly violation?: BrokenCondition;
  readonly events: number;
  readonly messages: number;
  readonly timeMs: number;
  /** Absent after an error. */
  readonly outputs?: Readonly<Record<string, OutputValue>>;
}

export interface ActorFooter extends ActorEnding {
  readonly steps: number;
}
