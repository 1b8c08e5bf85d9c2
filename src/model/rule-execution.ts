import { quotedName } from "../graph/names.js";
import { type BrokenCondition, type Execution, IllegalStep } from "./execution.js";
import { sameValue } from "./fields.js";
import type { OutputValue } from "./protocol.js";
import { guarded } from "./protocol-fault.js";
import type { ReferenceMachine, RuleMove, Undo } from "./reference.js";
import { type NamedState, nameState } from "./states.js";
import { holds, MachineSystem, outputsOf } from "./system.js";

/** One node's move. `rule` and `state`, if given, must be what its rule gives. */
export interface MoveStep {
  readonly kind: "move";
  readonly node: number;
  readonly rule?: string;
  /** The node's state after the move. */
  readonly state?: NamedState;
  /** Its draws, in place of the seed's. `chance` draws 1 for true. */
  readonly draws?: readonly number[];
  /** The answers to its calls of `node.choose`, in place of the seed's. */
  readonly choices?: readonly number[];
}

/** A move, or several that all read the state before them. */
export type RuleStep = MoveStep | { readonly kind: "together"; readonly moves: readonly MoveStep[] };

/** The move that a step names. It throws `IllegalStep` if the node is disabled, or its rule gives another. */
export function moveFor(machine: ReferenceMachine, step: Omit<MoveStep, "kind">): RuleMove {
  const { node, rule, state, draws, choices } = step;
  const { protocol, setup } = machine;
  const slot = setup.layout.slots[node];
  if (slot === undefined) throw new IllegalStep(`there is no node number ${node}`);
  const options = choices ? guarded(machine, () => machine.optionsOf(slot)) : [];
  if (options.length > 0 && !options.some((option) => sameValue(option, choices)))
    throw new IllegalStep(`node ${quotedName(setup.graph, node)} has no move with the choices [${choices}]`);
  const move = machine.moveOf(slot, draws, options.length > 0 ? choices : undefined);
  if (!move) throw new IllegalStep(`node ${quotedName(setup.graph, node)} moved while it was disabled`);
  const [dueRule, due] = [protocol.rules[move.rule], nameState(setup, slot, move.fields, 0)];
  let same = (rule ?? dueRule) === dueRule;
  for (const field in due) same &&= sameValue((state ?? due)[field], due[field]);
  if (same) return move;
  const [told, right] = [
    `${rule ?? dueRule} to ${JSON.stringify(state ?? due)}`,
    `${dueRule} to ${JSON.stringify(due)}`,
  ];
  throw new IllegalStep(`node ${quotedName(setup.graph, node)} moved by ${told}, but its rule gives ${right}`);
}

/** A rule protocol under way on the reference machine, one chosen step at a time. */
export class RuleExecution implements Execution<RuleStep> {
  private readonly allowAdjacent: boolean;
  private readonly history: Undo[] = [];

  constructor(
    readonly machine: ReferenceMachine,
    allowAdjacent: boolean = false,
  ) {
    this.allowAdjacent = allowAdjacent || !machine.protocol.exclusive;
  }

  /** Each enabled node's moves, in node order. Any of them may be put `together`, unless the protocol excludes it. */
  possible(): MoveStep[] {
    const { protocol, setup } = this.machine;
    return this.machine.possible().map(({ slot, rule, fields, choices }) => ({
      kind: "move",
      node: setup.layout.order[slot],
      rule: protocol.rules[rule],
      state: nameState(setup, slot, fields, 0),
      ...(choices && { choices }),
    }));
  }

  apply(step: RuleStep): void {
    this.history.push(this.machine.take(this.movesOf(step)));
  }

  /** Takes the last step back, and returns whether there was one. */
  undo(): boolean {
    const step = this.history.pop();
    if (step) this.machine.undo(step);
    return step !== undefined;
  }

  describe(step: RuleStep): string {
    const { protocol, setup } = this.machine;
    const inWords = ({ slot, rule, fields }: RuleMove): string => {
      const state = JSON.stringify(nameState(setup, slot, fields, 0));
      return `node ${quotedName(setup.graph, setup.layout.order[slot])} moves by ${protocol.rules[rule]} to ${state}`;
    };
    return this.movesOf(step).map(inWords).join("; ");
  }

  state(node: number): NamedState {
    const slot = this.machine.setup.layout.slots[node];
    if (slot === undefined) throw new RangeError(`there is no node number ${node}`);
    return this.machine.show(slot);
  }

  outputs(): Record<string, OutputValue> {
    return outputsOf(this.machine);
  }

  /** A legitimate state must have the property, and a state with no move must be legitimate. */
  broken(): BrokenCondition | undefined {
    const { machine } = this;
    const system = new MachineSystem(machine);
    return guarded(machine, () => {
      if (holds(machine.protocol, "legitimate", system))
        return holds(machine.protocol, "property", system) ? undefined : { kind: "property", name: "property" };
      return system.enabled === 0 ? { kind: "deadlock", name: "legitimate" } : undefined;
    });
  }

  private movesOf(step: RuleStep): RuleMove[] {
    const steps = step?.kind === "move" ? [step] : step?.kind === "together" ? step.moves : [];
    if (!(steps?.length > 0)) throw new IllegalStep("a step is one move, or one or more together");
    const moves = steps.map((move) => moveFor(this.machine, move));
    const { graph } = this.machine.setup;
    const movers = new Set<number>();
    for (const { node } of steps) {
      if (movers.has(node)) throw new IllegalStep(`node ${quotedName(graph, node)} made two moves at once`);
      const rivals = this.allowAdjacent ? [] : graph.targets.subarray(graph.offsets[node], graph.offsets[node + 1]);
      const rival = rivals.find((other) => movers.has(other));
      if (rival !== undefined) {
        const pair = `${quotedName(graph, rival)} and ${quotedName(graph, node)}`;
        throw new IllegalStep(`the adjacent nodes ${pair} may not move together`);
      }
      movers.add(node);
    }
    return moves;
  }
}
