// The receiver's side of outbox.ts: each channel's posts are read once each, and in the order sent.
import { afterDrift } from "../lease-rules.js";
import { type AcpState, remember, type Self, sendOrKeep } from "../state.js";
import type { Address, CheckMessage, Content, Lack, Numbered } from "./messages.js";
import type { Delivery, Source } from "./state.js";

export type Reader = (contents: readonly Content[], address: Address) => void;

function sourceOf({ sources }: Delivery, sender: number): Source {
  const source = sources.get(sender) ?? { floor: 0, read: new Map(), refused: new Set(), early: new Map() };
  if (!sources.has(sender)) remember(sources, sender, source);
  return source;
}

function lastRead({ read, floor }: Source, channel: number): number {
  return Math.max(floor, read.get(channel) ?? 0);
}

/** Reads the early posts of a channel that no longer lack the one before. */
function catchUp(source: Source, channel: number, read: Reader): void {
  const early = source.early.get(channel);
  if (early === undefined) return;
  let count = 0;
  for (; count < early.length && early[count].body.previous <= lastRead(source, channel); count++) {
    const { body } = early[count];
    if (body.serial <= lastRead(source, channel)) continue;
    source.read.set(channel, body.serial);
    read(body.contents, early[count]);
  }
  if (count === early.length) source.early.delete(channel);
  else early.splice(0, count);
}

export function onNumbered(
  node: AcpState,
  self: Self,
  delivery: Delivery,
  { spread, group, body }: Address & { readonly body: Numbered },
  sender: number,
  read: Reader,
): void {
  const { channel, serial, previous } = body;
  const source = sourceOf(delivery, sender);
  const last = lastRead(source, channel);
  if (serial <= last) return;
  if (previous > last) {
    const early = source.early.get(channel) ?? [];
    source.early.set(channel, early);
    early.splice(early.findLastIndex((other): boolean => other.body.serial < serial) + 1, 0, { spread, group, body });
    return;
  }
  source.read.set(channel, serial);
  if (spread === "nearest") sendOrKeep(node, self, sender, { type: "taken", channel });
  read(body.contents, { spread, group });
  catchUp(source, channel, read);
}

export function onCheck(
  node: AcpState,
  self: Self,
  delivery: Delivery,
  check: CheckMessage,
  sender: number,
  read: Reader,
): void {
  const source = sourceOf(delivery, sender);
  remember(delivery.sources, sender, source);
  source.floor = Math.max(source.floor, check.floor);
  for (const channel of source.early.keys()) catchUp(source, channel, read);
  for (const [channel, serial] of source.read)
    if (serial <= source.floor && source.read.delete(channel)) source.refused.delete(channel);
  const lacks: Lack[] = [];
  for (const { channel, serial, spread, group } of check.ends) {
    const last = lastRead(source, channel);
    if (serial <= last) {
      // Its first word of that may have been lost with a link.
      if (spread === "nearest" && source.read.has(channel) && !source.refused.has(channel))
        sendOrKeep(node, self, sender, { type: "taken", channel });
      continue;
    }
    if (spread === "nearest") {
      // It may be sent anew, so a copy that comes late must not be read.
      source.read.set(channel, serial);
      source.refused.add(channel);
    }
    const joinedAt = spread === "member" ? Number.NEGATIVE_INFINITY : delivery.joinedAt.get(group);
    if (joinedAt !== undefined)
      lacks.push({ channel, serial: last, joinedMs: (self.now - joinedAt) / afterDrift(1, self.config.drift) });
  }
  sendOrKeep(node, self, sender, { type: "receipt", upTo: check.upTo, lacks });
}
