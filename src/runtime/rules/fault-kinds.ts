// The faults that a rule protocol can be given, as objects or as text.
import { checkInteger, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import type { NamedState } from "../../model/states.js";

type Name = string | number;
type Constants = Readonly<Record<string, number>>;

export type Fault =
  /** Gives random states to the named nodes or to a fraction of all, and the given states to theirs. */
  | {
      readonly kind: "corrupt";
      readonly nodes?: readonly Name[];
      readonly fraction?: number;
      readonly states?: Readonly<Record<string, NamedState>>;
    }
  /**
   * A node that crashes or pauses makes no moves, and its neighbours go on reading its state. It restarts in a random
   * state, or resumes in its own. A Byzantine node takes random states instead of moves, until it restarts. One that
   * leaves takes its edges along, and joins again in the zero state. Without `nodes`, `count` are drawn: by default 1.
   */
  | {
      readonly kind: "crash" | "restart" | "pause" | "resume" | "byzantine" | "leave" | "join";
      readonly nodes?: readonly Name[];
      readonly count?: number;
    }
  /** `nodes` are the two ends; without them, an edge is drawn. `constants` are those of a new edge. */
  | { readonly kind: "add-edge" | "remove-edge"; readonly nodes?: readonly Name[]; readonly constants?: Constants }
  /** Cuts these nodes off from the rest, until `heal`. */
  | { readonly kind: "partition"; readonly nodes: readonly Name[] }
  | { readonly kind: "heal" }
  /** The leaf starts as under `init: "zero"`. `constants` are those of the leaf and of its edge. */
  | { readonly kind: "add-leaf"; readonly parent: Name; readonly name?: Name; readonly constants?: Constants }
  | { readonly kind: "remove-leaf"; readonly node: Name }
  /** Cuts the edge that leads from `node` toward `parent`, and joins the two directly. */
  | { readonly kind: "move-subtree"; readonly node: Name; readonly parent: Name };

/** It comes at the time `at`; or else in its turn, once the system has converged or `afterMoves` have been made. */
export type PlannedFault = Fault & { readonly afterMoves?: number; readonly at?: number };

const OF_NODES = ["nodes", "count"];

const FAULT_KEYS: Readonly<Record<Fault["kind"], readonly string[]>> = {
  corrupt: ["nodes", "fraction", "states"],
  crash: OF_NODES,
  restart: OF_NODES,
  pause: OF_NODES,
  resume: OF_NODES,
  byzantine: OF_NODES,
  leave: OF_NODES,
  join: OF_NODES,
  "add-edge": ["nodes", "constants"],
  "remove-edge": ["nodes"],
  partition: ["nodes"],
  heal: [],
  "add-leaf": ["parent", "name", "constants"],
  "remove-leaf": ["node"],
  "move-subtree": ["node", "parent"],
};

/** The ways in which a node may follow no rules. */
export const FAILINGS = ["none", "crash", "pause", "byzantine"] as const;

export const FAULT_KINDS = Object.keys(FAULT_KEYS) as Fault["kind"][];

export function checkFault(fault: Fault, otherKeys: readonly string[] = []): void {
  if (!Object.hasOwn(FAULT_KEYS, fault?.kind)) usage(`a fault's kind must be one of ${FAULT_KINDS.join(", ")}`);
  const { kind } = fault;
  checkKnown<Record<string, unknown>>(`the fault ${kind}`, fault, ["kind", ...FAULT_KEYS[kind], ...otherKeys]);
  const { nodes, count } = fault as { nodes?: unknown; count?: number };
  if (nodes === undefined && kind !== "partition") {
    if (count !== undefined) checkInteger(`the count of ${kind}`, count, 1);
    return;
  }
  if (!Array.isArray(nodes)) usage(`the nodes to ${kind} must be an array of names`);
  if (count !== undefined) usage(`${kind} takes nodes or a count, not both`);
  if (nodes.length === 0 && kind !== "corrupt") usage(`${kind} needs at least one node`);
  if (kind.endsWith("-edge") && (nodes.length !== 2 || String(nodes[0]) === String(nodes[1])))
    usage(`${kind} needs two different nodes`);
}

/** The fault that `KIND:NODES` stands for. The edits of a tree take their nodes in the order of their keys. */
export function faultNamed(kind: string, nodes: readonly Name[] | undefined): Fault {
  if (!["add-leaf", "remove-leaf", "move-subtree"].includes(kind)) return { kind, nodes } as Fault;
  const keys = FAULT_KEYS[kind as Fault["kind"]].slice(0, 2);
  if (!nodes || nodes.length > keys.length || (kind === "move-subtree" && nodes.length < 2))
    usage(`${kind} is written ${kind}:${keys.join().toUpperCase()}`);
  return { kind, ...Object.fromEntries(nodes.map((name, at) => [keys[at], name])) } as Fault;
}
