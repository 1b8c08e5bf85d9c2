import { settleBoth } from "./hand-off.js";
import { catchUp } from "./leases.js";
import { controlOf } from "./routing.js";
import { pursueTries } from "./seek.js";
import { settle } from "./settle.js";
import { type AcpState, type Entry, isReserved, NEVER, type Self } from "./state.js";
import { publish } from "./watch.js";

/** A resource's row, with all that has fallen due in it done. */
export function currentEntry(node: AcpState, self: Self, resource: string): Entry | undefined {
  const entry = node.entries.get(resource);
  if (entry !== undefined) catchUp(node, self, entry);
  return entry;
}

/** Does all that follows from a change to a resource's row, or to who controls it. */
export function advance(node: AcpState, self: Self, resource: string, entry: Entry | undefined): void {
  // Watchers hear of a release before the token moves, so they never see two holders.
  if (entry?.changed) publish(node, self, entry);
  if (isReserved(resource)) {
    node.delegations ??= new Map();
    const subject = resource.slice(1);
    advance(node, self, subject, currentEntry(node, self, subject));
    return;
  }
  if (node.delegations !== null && (node.delegations.has(resource) || node.entries.has(controlOf(resource)))) {
    settleBoth(node, self, resource);
  } else if (entry !== undefined) settle(node, self, entry);
  if (entry === undefined) return;
  if (entry.retryAt !== NEVER && entry.queue.length > 0) {
    const waiting = entry.queue.length;
    pursueTries(node, self, entry);
    if (entry.queue.length < waiting) advance(node, self, resource, entry);
  }
  if (entry.changed) publish(node, self, entry);
}

/** Changes every row in turn. */
export function advanceAll(node: AcpState, self: Self, change?: (entry: Entry) => void): void {
  for (const resource of [...node.entries.keys()]) {
    const entry = currentEntry(node, self, resource);
    if (entry === undefined) continue;
    change?.(entry);
    advance(node, self, resource, entry);
  }
}

/** Empties a set of resources that were waiting for something. Those that must wait on put themselves back. */
export function advanceEach(node: AcpState, self: Self, waiting: Set<string>): void {
  if (waiting.size === 0) return;
  const resources = [...waiting];
  waiting.clear();
  for (const resource of resources) advance(node, self, resource, currentEntry(node, self, resource));
}
