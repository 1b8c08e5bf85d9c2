import type { CoppiceError } from "../../errors.js";
import { plainLayout } from "../../graph/layout.js";
import type { Machine } from "../../model/machine.js";
import type { ParamValues } from "../../model/params.js";
import type { Candidates, GraphPolicy, Scheduler, ShardPolicy } from "../../model/policy.js";
import { refuseOthers } from "../../model/slip.js";
import { slotName } from "../../model/states.js";
import type { ChosenPolicy } from "../definitions.js";
import { type AskOption, optionAsker } from "./choosing.js";
import { checkHooks, isWatched, watched } from "./hooks.js";
import { MachineContext, policyFault, takesSlots } from "./policy-context.js";

const NONE = -1;
const ABSENT = 0;
const LISTED = 1;
const WAITING = 2;

/** A doubly linked list of nodes, in the order in which they joined. */
class CandidateList implements Candidates {
  count = 0;
  oldest = NONE;
  newest = NONE;
  readonly standing: Uint8Array;
  private readonly older: Int32Array;
  private readonly newer: Int32Array;

  constructor(nodes: number) {
    this.standing = new Uint8Array(nodes);
    this.older = new Int32Array(nodes);
    this.newer = new Int32Array(nodes);
  }

  has(node: number): boolean {
    return this.standing[node] === LISTED;
  }

  *[Symbol.iterator](): Iterator<number> {
    for (let node = this.oldest; node !== NONE; node = this.newer[node]) yield node;
  }

  add(node: number): void {
    this.standing[node] = LISTED;
    this.join(this.newest, node);
    this.join(node, NONE);
    this.count++;
  }

  delete(node: number): void {
    if (this.standing[node] === LISTED) {
      this.join(this.older[node], this.newer[node]);
      this.count--;
    }
    this.standing[node] = ABSENT;
  }

  private join(older: number, newer: number): void {
    if (older === NONE) this.oldest = newer;
    else this.newer[older] = newer;
    if (newer === NONE) this.newest = older;
    else this.older[newer] = older;
  }
}

refuseOthers(CandidateList, "candidates", ["count", "oldest", "newest", "standing", "older", "newer"]);

/** Tells a policy that is not lazy which nodes it may pick, and checks its picks. It takes and gives slots. */
export class Offers {
  readonly askOption: AskOption | undefined;
  private readonly machine: Machine;
  private readonly policy: ChosenPolicy;
  private readonly list: CandidateList;
  private readonly scheduler: Scheduler<number | Iterable<number>>;
  private readonly order: Int32Array;
  private readonly slots: Int32Array;
  private watching: boolean;

  constructor(machine: Machine, policy: ChosenPolicy, shard: number, size: number) {
    const { layout } = machine.setup;
    const { nodes, order, slots } = takesSlots(policy) ? plainLayout(layout) : layout;
    this.machine = machine;
    this.policy = policy;
    this.order = order;
    this.slots = slots;
    this.list = new CandidateList(nodes);
    const context = Object.assign(new MachineContext(machine, policy, shard, size), { candidates: this.list });
    const definition = policy.definition as ShardPolicy<ParamValues> | GraphPolicy<ParamValues>;
    this.scheduler = checkHooks(policy, () => definition.create(context));
    this.watching = isWatched(policy);
    this.askOption = optionAsker(machine, policy, this.scheduler);
  }

  get count(): number {
    return this.list.count;
  }

  update(slot: number, enabled: boolean): void {
    const node = this.order[slot];
    if (this.list.standing[node] !== (enabled ? ABSENT : LISTED)) return;
    if (enabled) {
      this.list.add(node);
      this.scheduler.enabled?.(node);
    } else {
      this.list.delete(node);
      this.scheduler.disabled?.(node);
    }
  }

  moved(slot: number): void {
    this.list.delete(this.order[slot]);
    this.scheduler.moved?.(this.order[slot]);
  }

  /** The node is not offered again until `served`. */
  waiting(slot: number): void {
    const node = this.order[slot];
    this.list.delete(node);
    this.list.standing[node] = WAITING;
    this.scheduler.waiting?.(node);
  }

  served(slot: number): void {
    this.list.delete(this.order[slot]);
  }

  pickOne(step: number): number {
    return this.slotOf(this.watching === true ? this.watchPick(step) : this.scheduler.pick(step), step);
  }

  pickSet(step: number): Set<number> {
    const choice = this.watching ? this.watchPick(step) : this.scheduler.pick(step);
    const nodes = typeof choice === "object" && choice?.[Symbol.iterator] ? Array.from(choice) : [choice];
    return new Set((nodes.length > 0 ? nodes : [undefined]).map((node) => this.slotOf(node, step)));
  }

  private watchPick(step: number): number | Iterable<number> {
    this.watching = isWatched(this.policy);
    return watched(this.policy, () => this.scheduler.pick(step));
  }

  private slotOf(node: unknown, step: number): number {
    if (typeof node === "number" && this.list.has(node)) return this.slots[node];
    const slot = typeof node === "number" ? this.slots[node] : undefined;
    throw badPick(this.machine, this.policy, step, node, slot, this.slots[this.list.oldest]);
  }
}

/** The error for a pick that is no candidate. `slot` is the pick's, if it is a node at all. */
export function badPick(
  { setup }: Machine,
  policy: ChosenPolicy,
  step: number,
  picked: unknown,
  slot: number | undefined,
  candidate: number,
): CoppiceError {
  if (slot !== undefined) {
    return policyFault(policy, step, `chose node ${slotName(setup, slot)}, which is disabled or is not on offer`);
  }
  if (picked === undefined || picked === null || picked === NONE) {
    return policyFault(policy, step, `chose no node, though node ${slotName(setup, candidate)} was on offer`);
  }
  return policyFault(policy, step, `chose ${JSON.stringify(picked)}, which is not the number of one node`);
}
