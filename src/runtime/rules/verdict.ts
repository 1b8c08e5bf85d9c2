import { checkDraws } from "../../model/branches.js";
import { createMachine, type Evaluator } from "../../model/machine.js";
import type { OutputValue, Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import { firstBroken, holds, MachineSystem, metricsOf, outputsOf } from "../../model/system.js";
import type { ShardedSystem } from "./sharded-system.js";

/** What the state alone says. */
export interface Verdict {
  readonly terminal: boolean;
  /** Whether a run ends here: the state is legitimate and, for a silent protocol, terminal. */
  readonly settled: boolean;
  /** Whether it has the protocol's property too. */
  readonly converged: boolean;
  /** If not, what it lacks. */
  readonly broken?: string;
  readonly outputs: Readonly<Record<string, OutputValue>>;
  readonly metrics: Readonly<Record<string, number>>;
}

/** Looks at the final state afresh, so that convergence never rests on the router's word alone. */
export function judge(
  protocol: Protocol,
  { setup, state, moveCounts }: Pick<ShardedSystem, "setup" | "state" | "moveCounts">,
): Verdict {
  const machine = createMachine(protocol, setup, state, moveCounts);
  // A node that only a draw has disabled would stay so for ever, since its draws change only when it moves.
  guarded(machine, () => {
    for (let slot = 0; protocol.randomized && protocol.silent && slot < setup.layout.nodes; slot++) {
      const enabled = machine.isEnabled(slot);
      if (machine.drew) checkDraws(machine, enabled, () => machine.isEnabled(slot));
    }
  });
  return verdictOf(machine);
}

export function verdictOf(machine: Evaluator): Verdict {
  const { protocol } = machine;
  return guarded(machine, () => {
    const { enabled } = new MachineSystem(machine);
    const system = new MachineSystem(machine, { enabled });
    const terminal = enabled === 0;
    const settled = (terminal || !protocol.silent) && holds(protocol, "legitimate", system);
    const broken = settled ? firstBroken(protocol, system) : undefined;
    return {
      terminal,
      settled,
      converged: settled && broken === undefined,
      broken,
      metrics: metricsOf(protocol, system),
      outputs: outputsOf(machine),
    };
  });
}
