// Controller hand-off. The right to control a resource is a floor too, which its home controller grants only while the
// resource's own token is at home. So the new controller's authority is a lease with a range of fences, like any other.
import { setDemand } from "./demand.js";
import { endHold } from "./holds.js";
import { contains } from "./labels.js";
import { catchUp, followAuthority } from "./leases.js";
import { forfeit } from "./loans.js";
import { type Body, NO_DEMAND } from "./messages.js";
import { post } from "./post.js";
import { enqueue } from "./requests.js";
import { controllerOf, controlOf, homeOf, treeOf, upFor } from "./routing.js";
import { settle } from "./settle.js";
import {
  type AcpState,
  type Claim,
  type Delegation,
  type Entry,
  NEVER,
  rollOf,
  SELF,
  type Self,
  wakeAt,
} from "./state.js";
import { hasClaims } from "./watch.js";

/** Turns a row toward its controller. The demand behind it is then asserted anew, which passes the queue on. */
export function repoint(node: AcpState, self: Self, entry: Entry): void {
  const before = entry.up;
  entry.up = upFor(node, self, entry.resource);
  if (entry.up === before) return;
  if (entry.told !== 0 && contains(treeOf(node, self), before)) {
    self.send(before, {
      type: "request",
      epoch: rollOf(node),
      resource: entry.resource,
      ...NO_DEMAND,
      clock: self.now,
    });
  }
  entry.told = 0;
  entry.tellAt = NEVER;
  for (const id of [before, entry.up]) {
    const branch = entry.branches.get(id);
    if (branch) setDemand(node, self, entry, branch, branch.modes, branch.priority);
  }
}

export function claimControl(node: AcpState, self: Self, resource: string): Entry | undefined {
  const control = node.entries.get(controlOf(resource));
  if (node.leaving || hasClaims(control)) return undefined;
  return enqueue(node, self, { type: "request", resource: controlOf(resource), request: 0, parked: true });
}

function setDelegation(node: AcpState, self: Self, resource: string, delegation: Delegation | undefined): void {
  const before = controllerOf(node, self, resource);
  node.delegations ??= new Map();
  if (delegation) node.delegations.set(resource, delegation);
  else node.delegations.delete(resource);
  const member = controllerOf(node, self, resource);
  if (member !== before) self.emit({ type: "controller", resource, member });
}

export function delegationNotice(
  node: AcpState,
  resource: string,
  { controller, term }: Pick<Delegation, "controller" | "term">,
): Body {
  return { type: "delegation", resource, controller, term, epoch: rollOf(node) };
}

function vacate(node: AcpState, self: Self, resource: string, { term }: Delegation): void {
  setDelegation(node, self, resource, undefined);
  post(node, self, "everyone", delegationNotice(node, resource, { controller: -1, term }));
}

/** A notice only steers requests, so a wrong one costs time. It lapses unless the controller repeats it. */
export function onDelegationNotice(
  node: AcpState,
  self: Self,
  { resource, controller, term, epoch }: Body & { type: "delegation" },
): void {
  if (epoch !== rollOf(node)) return;
  const known = node.delegations?.get(resource);
  if (controller === self.id || (known && (known.controller === self.id || known.term > term))) return;
  const expires = self.now + 2 * self.config.leaseMs;
  setDelegation(
    node,
    self,
    resource,
    controller < 0 ? undefined : { controller, term, expires, authority: null, highWater: 0 },
  );
  if (controller >= 0) wakeAt(node, self, expires);
}

/** Forgets the delegations of controllers that have gone, and returns their resources. */
export function dropLapsedDelegations(node: AcpState, self: Self): string[] {
  const lapsed: string[] = [];
  for (const [resource, { controller, expires }] of node.delegations ?? []) {
    if (controller === self.id) continue;
    if (self.now < expires && contains(treeOf(node, self), controller)) wakeAt(node, self, expires);
    else lapsed.push(resource);
  }
  for (const resource of lapsed) setDelegation(node, self, resource, undefined);
  return lapsed;
}

/** A roll call brings all control home. */
export function dropDelegations(node: AcpState, self: Self): void {
  if (!node.delegations?.size) return;
  for (const resource of [...node.delegations.keys()]) setDelegation(node, self, resource, undefined);
}

/** In a live session, each new lease of a member is also the time to repeat what it controls. */
export function repeatDelegations(node: AcpState, self: Self): void {
  for (const [resource, delegation] of node.delegations ?? []) {
    if (delegation.controller === self.id) post(node, self, "everyone", delegationNotice(node, resource, delegation));
  }
}

/** Makes the delegation match this node's hold on the right to control, and announces each change. */
function followHold(node: AcpState, self: Self, resource: string, control: Entry | undefined): void {
  const hold: Claim | undefined = control?.holds.at(0);
  let delegation = node.delegations?.get(resource);
  const atHome = homeOf(node, self, resource) === self.id;
  if (delegation?.controller === self.id && delegation.term !== hold?.fence) {
    const entry = node.entries.get(resource);
    if (entry?.loan?.lender === SELF) forfeit(node, self, entry, entry.loan, "epoch");
    vacate(node, self, resource, delegation);
  } else if (delegation && atHome && node.authority && !control?.loan) vacate(node, self, resource, delegation);
  if (hold === undefined || !control?.loan || atHome) return;
  delegation = node.delegations?.get(resource);
  if (delegation?.term !== hold.fence) {
    delegation = { controller: self.id, term: hold.fence, expires: NEVER, authority: null, highWater: hold.fence };
    setDelegation(node, self, resource, delegation);
  }
  if (delegation.authority?.until === hold.deadline) return;
  const { epoch } = control.loan;
  delegation.authority = { epoch, until: hold.deadline, fenceStart: hold.fence, fenceCeiling: hold.lastFence };
  post(node, self, "everyone", delegationNotice(node, resource, delegation));
}

/** Gives up control when another wants it, or to get more fences. Either way the token must be at home first. */
function resign(node: AcpState, self: Self, resource: string, control: Entry): boolean {
  const hold = control.holds.at(0);
  if (hold === undefined || node.entries.get(resource)?.loan?.lender === SELF) return false;
  const delegation = node.delegations?.get(resource);
  const used = delegation?.controller === self.id ? delegation.highWater : undefined;
  if (used !== undefined && used < hold.lastFence && !hold.wanted) return false;
  endHold(control, 0, used ?? hold.fence);
  if (used !== undefined && !hold.wanted) claimControl(node, self, resource);
  return true;
}

/** Settles a resource together with the right to control it, since each waits on the other. */
export function settleBoth(node: AcpState, self: Self, resource: string): void {
  const rows = (): (Entry | undefined)[] => [node.entries.get(resource), node.entries.get(controlOf(resource))];
  for (const row of rows()) if (row) catchUp(node, self, row);
  for (let again = true; again; ) {
    const [entry, control] = rows();
    const before = entry?.loan;
    if (control) settle(node, self, control);
    followHold(node, self, resource, control);
    if (entry) {
      repoint(node, self, entry);
      followAuthority(node, self, entry);
      settle(node, self, entry);
    }
    again = (control !== undefined && resign(node, self, resource, control)) || before !== entry?.loan;
  }
}
