// Invariants 2 and 5, by the one true clock. The floor checker has 1, 3, 4 and 6, and the simulation demands 7.
import { CoppiceError } from "../../errors.js";
import { labelMembers, labelOf } from "../../protocols/acp/labels.js";
import { decodeFilter, mayContain } from "../../protocols/acp/live/name-filter.js";
import { isReserved } from "../../protocols/acp/state.js";
import type { AuthorityRecord, TreeRecord } from "../../protocols/membership/records.js";
import type { SimulatedSession } from "./session.js";

/** Converting between clocks rounds. */
const TOLERANCE_MS = 1e-6;

export function violation(session: SimulatedSession, problem: string): CoppiceError {
  return new CoppiceError("VIOLATION", `at ${session.network.now.toFixed(3)} ms, ${problem}`);
}

export function trueTime({ network }: SimulatedSession, id: number, clock: number): number {
  return Number.isFinite(clock) ? network.timeAt(id, clock) : clock;
}

export class LeaseChecker {
  private readonly controllers = new Set<number>();
  /** When each member's latest lease ends, and the directory's record with the time of its write. */
  private readonly leases = new Map<number, number>();
  private stored: { readonly record: AuthorityRecord; readonly time: number } | undefined;

  constructor(private readonly session: SimulatedSession) {}

  /** A controller that crashed or is paused counts too, since nobody can tell that it has stopped. */
  onAuthority(id: number, until: number): void {
    const { session } = this;
    if (session.lostWrites || trueTime(session, id, until) <= session.network.now) return;
    for (const other of this.controllers) {
      const { authority } = session.network.stateOf(other).floor;
      if (other !== id && authority && trueTime(session, other, authority.until) > session.network.now + TOLERANCE_MS) {
        throw violation(session, `members ${other} and ${id} both have authority`);
      }
    }
    this.controllers.add(id);
    const { stored } = this;
    if (stored?.record.controller !== id || stored.record.authorityMs === 0) return;
    const vacant = stored.time + stored.record.authorityMs / (1 + session.config.floor.drift);
    if (trueTime(session, id, until) <= vacant + TOLERANCE_MS) return;
    throw violation(session, `member ${id} and a successor with a fast clock could both have authority`);
  }

  /** Called when a lease is sent, and again with the member for `controller` when it takes effect. */
  onLease(controller: number, id: number, deadline: number): void {
    const { session } = this;
    const end = trueTime(session, id, deadline);
    const recorded = session.network.stateOf(controller).floor.ledger?.lessees.get(id)?.until;
    if (recorded !== undefined)
      this.within(id, end, "its controller's record", trueTime(session, controller, recorded));
    this.leases.set(id, Math.max(end, this.leases.get(id) ?? end));
    this.checkStored(id);
  }

  onStored(record: AuthorityRecord): void {
    this.stored = { record, time: this.session.network.now };
    for (const id of this.leases.keys()) this.checkStored(id);
  }

  /** The directory must tell a successor of every lease, and of every name held by a member that it has a filter for. */
  checkStored(id: number): void {
    const { session, stored } = this;
    const { floor, leave } = session.network.stateOf(id);
    const end = this.leases.get(id) ?? 0;
    if (!stored || session.lostWrites || leave || end <= session.network.now) return;
    const [, forMs = 0, filter = -1] = stored.record.lessees.find(([lessee]): boolean => lessee === id) ?? [];
    this.within(id, end, "the directory's record", stored.time + forMs / (1 + session.config.floor.drift));
    for (const { resource, holds } of filter < 0 ? [] : floor.entries.values()) {
      if (holds.length === 0 || isReserved(resource)) continue;
      if (mayContain(decodeFilter(stored.record.filters[filter]), resource)) continue;
      if (trueTime(session, id, floor.lease?.deadline ?? 0) <= session.network.now) continue;
      throw violation(session, `member ${id} holds "${resource}", and the directory says that it cannot`);
    }
  }

  private within(id: number, end: number, outer: string, outerEnd: number): void {
    if (end <= Math.max(outerEnd, this.session.network.now) + TOLERANCE_MS) return;
    throw violation(this.session, `member ${id}'s lease ends at ${end} ms, after ${outer} at ${outerEnd} ms`);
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

export function checkTree(session: SimulatedSession, record: TreeRecord): void {
  const problem = treeProblem(record);
  if (problem) throw violation(session, `version ${record.version} of the parent map ${problem}`);
}
