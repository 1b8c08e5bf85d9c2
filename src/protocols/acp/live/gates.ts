// The three questions that ACP asks of a live session: may a token be made, used, and held here?
import { contains } from "../labels.js";
import { subjectOf, treeOf } from "../routing.js";
import { type AcpState, type Entry, isReserved, type Self, sendOrKeep } from "../state.js";
import { mayContain } from "./name-filter.js";
import type { Ledger, Lessee, MemberLease } from "./state.js";

/** A hold that began with less of a lease than this would be lost at once. */
export const SCANT_SHARE: number = 1 / 8;

function mayHave({ found }: Ledger, { missed, trail, inherited }: Lessee, name: string): boolean {
  if ((found.get(name) ?? 0) >= missed) return false;
  return inherited === "anything" || trail.has(name) || (inherited !== null && mayContain(inherited, name));
}

/** Whether an earlier token may still be in use. The controller's own report is what starts each trail. */
export function isInDoubt(ledger: Ledger, self: Self, resource: string): boolean {
  if (ledger.lessees.get(self.id)?.missed !== 0) return true;
  for (const lessee of ledger.absent) if (mayHave(ledger, lessee, subjectOf(resource))) return true;
  return false;
}

/** Whether a member that was taken for dead may hold a name, which is then busy until its lease ends. */
export function isStranded(node: AcpState, self: Self, resource: string): boolean {
  const { ledger } = node;
  if (ledger === null) return false;
  const tree = treeOf(node, self);
  return [...ledger.absent].some((lessee): boolean => !contains(tree, lessee.id) && mayHave(ledger, lessee, resource));
}

export function hasLease(lease: MemberLease, self: Self, { resource }: Entry): boolean {
  if (lease.booked && lease.deadline - self.now >= self.config.leaseMs * SCANT_SHARE) return true;
  lease.deferred.add(resource);
  return false;
}

/** A dead controller answers no roll call, so the directory must know of a name before its process holds it. */
export function isRecorded(node: AcpState, self: Self, { resource }: Entry): boolean {
  const { lease } = node;
  if (!lease?.recorded || isReserved(resource)) return true;
  const known = lease.recorded.get(resource);
  if (known !== undefined) return known;
  lease.recorded.set(resource, false);
  sendOrKeep(node, self, lease.caller, { type: "record", epoch: lease.roll, resources: [resource] });
  return false;
}
