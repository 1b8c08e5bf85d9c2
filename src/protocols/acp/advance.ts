import { settleBoth } from "./hand-off.js";
import { catchUp } from "./leases.js";
import { controlOf } from "./routing.js";
import { pursueTries } from "./seek.js";
import { type AcpState, type Entry, isReserved, NEVER, type Self } from "./state.js";
import { settle } from "./sweep.js";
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
  const subject = isReserved(resource) ? resource.slice(1) : resource;
  if (subject !== resource) node.seats ??= new Map();
  if (
    node.seats !== null &&
    (subject !== resource || node.seats.has(subject) || node.entries.has(controlOf(subject)))
  ) {
    settleBoth(node, self, subject);
  } else if (entry !== undefined) settle(node, self, entry);
  const settled = subject === resource ? entry : node.entries.get(subject);
  if (settled === undefined) return;
  if (settled.retryAt !== NEVER && settled.queue.length > 0) {
    const waiting = settled.queue.length;
    pursueTries(node, self, settled);
    if (settled.queue.length < waiting) advance(node, self, subject, settled);
  }
  if (settled.changed) publish(node, self, settled);
}

/** Changes every row in turn. */
export function advanceAll(node: AcpState, self: Self, change: (entry: Entry) => void): void {
  for (const resource of [...node.entries.keys()]) {
    const entry = currentEntry(node, self, resource);
    if (entry === undefined) continue;
    change(entry);
    advance(node, self, resource, entry);
  }
}
