// Invariants 2 and 5, by the one true clock. The floor checker has 1, 3, 4 and 6, and the simulation demands 7.
import { CoppiceError } from "../../errors.js";
import { labelMembers, labelOf } from "../../protocols/acp/labels.js";
import type { ExtendMessage, GrantMessage } from "../../protocols/acp/messages.js";
import type { TreeRecord } from "../../protocols/membership/records.js";
import type { World } from "./world.js";

/** Converting between clocks rounds. */
const TOLERANCE_MS = 1e-6;

export function violation(world: World, problem: string): CoppiceError {
  return new CoppiceError("VIOLATION", `at ${world.network.now.toFixed(3)} ms, ${problem}`);
}

export function trueTime({ network }: World, id: number, clock: number): number {
  return Number.isFinite(clock) ? network.timeAt(id, clock) : clock;
}

export class LeaseChecker {
  private readonly world: World;
  private readonly controllers = new Set<number>();
  private authorityEnd = Number.NEGATIVE_INFINITY;

  constructor(world: World) {
    this.world = world;
  }

  /** A controller that crashed or is paused counts too, since nobody can tell that it has stopped. */
  onAuthority(id: number, until: number): void {
    const { world } = this;
    const end = trueTime(world, id, until);
    if (end <= world.network.now) return;
    this.authorityEnd = Math.max(this.authorityEnd, end);
    for (const other of this.controllers) {
      const { authority } = world.network.stateOf(other).floor;
      if (other !== id && authority && trueTime(world, other, authority.until) > world.network.now + TOLERANCE_MS) {
        throw violation(world, `members ${other} and ${id} both have authority`);
      }
    }
    this.controllers.add(id);
  }

  onLease(from: number, to: number, { resource, deadline }: GrantMessage | ExtendMessage): void {
    const recorded = this.world.network.stateOf(from).floor.entries.get(resource)?.branches.get(to)?.deadline;
    const end = trueTime(this.world, from, recorded ?? Number.NEGATIVE_INFINITY);
    this.within(`member ${to}'s lease`, trueTime(this.world, to, deadline), "its lender's record of it", end);
    this.onDeadline(from, resource, end);
  }

  /** Checks the end, in true time, of a hold or a loan that a member has made from its token. */
  onDeadline(id: number, resource: string, end: number): void {
    const { authority, entries } = this.world.network.stateOf(id).floor;
    // A controller lends under a renewal in the same step that brings it, before the event is seen.
    if (authority) this.onAuthority(id, authority.until);
    const own = entries.get(resource)?.loan?.deadline;
    const what = `a lease from member ${id}`;
    if (own !== undefined) this.within(what, end, "that member's own", trueTime(this.world, id, own));
    this.within(what, end, "the authority", this.authorityEnd);
  }

  private within(inner: string, innerEnd: number, outer: string, outerEnd: number): void {
    if (innerEnd <= Math.max(outerEnd, this.world.network.now) + TOLERANCE_MS) return;
    throw violation(this.world, `${inner} ends at ${innerEnd} ms, after ${outer} at ${outerEnd} ms`);
  }
}

function treeProblem({ seats, limits }: TreeRecord): string | undefined {
  const parents = new Map(seats.map(({ id, parent }): [number, number | null] => [id, parent]));
  const children = new Map<number | null, number>();
  if (parents.size < seats.length) return "seats a member twice";
  for (const { id, parent } of seats) {
    const siblings = (children.get(parent) ?? 0) + 1;
    children.set(parent, siblings);
    if (siblings > (parent === null ? 1 : limits.degree)) return `gives ${parent ?? "the top"} ${siblings} children`;
    let above: number | null | undefined = parent;
    for (let depth = 0; typeof above === "number" && depth < limits.height; depth++) above = parents.get(above);
    if (above !== null) return `does not lead from member ${id} to the root within the height limit`;
  }
  const labels = labelMembers(seats.map(({ id, parent }): [number, number] => [id, parent ?? -1]));
  const distinct = new Set(seats.map(({ id }): string => labelOf(labels, id).join(".")));
  return distinct.size < seats.length ? "gives two members one label" : undefined;
}

export function checkTree(world: World, record: TreeRecord): void {
  const problem = treeProblem(record);
  if (problem) throw violation(world, `version ${record.version} of the parent map ${problem}`);
}
