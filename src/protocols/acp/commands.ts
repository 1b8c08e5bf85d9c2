// Application commands from a holder to its targets.
import { postSurely } from "./delivery/outbox.js";
import type { Audience } from "./inputs.js";
import { type Body, EXCLUSIVE } from "./messages.js";
import { type AcpState, countDrop, type Entry, remember, type Self } from "./state.js";

/** Returns whether the request is a valid exclusive hold, without which nothing is sent. */
export function sendCommand(
  node: AcpState,
  self: Self,
  entry: Entry | undefined,
  request: number,
  to: Audience,
  payload: Uint8Array,
): boolean {
  const hold = entry?.holds.at(0);
  if (entry === undefined || hold?.request !== request || hold.mode !== EXCLUSIVE) return false;
  const { resource } = entry;
  postSurely(node, self, to, { type: "command", resource, fence: hold.fence, sequence: ++hold.commands, payload });
  return true;
}

/**
 * On a tree of FIFO links, a holder's commands stay ahead of the token that it gives back, and so of the next holder's.
 * Only a fault can make one late, and it is then dropped and reported.
 */
export function onCommand(node: AcpState, self: Self, command: Body & { type: "command" }, from: number): void {
  const { resource, fence, sequence, payload } = command;
  node.delivered ??= new Map();
  const [lastFence, lastSequence] = node.delivered.get(resource) ?? [0, 0];
  if (fence < lastFence || (fence === lastFence && sequence <= lastSequence)) {
    countDrop(node, "stale");
    self.emit({ type: "missed" });
    return;
  }
  remember(node.delivered, resource, [fence, sequence]);
  self.emit({ type: "command", resource, from, fence, sequence, payload });
}
