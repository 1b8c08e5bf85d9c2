// Packets over core NATS, which may lose them.
import { createHash } from "node:crypto";
import type { Subscription } from "@nats-io/transport-node";
import { fragmentsOf, type Reassembler } from "../wire/fragments.js";
import type { Nats } from "./connect.js";

/** A name as one token of a subject. Plain names stay readable, and no digest looks like one. */
export function tokenOf(name: string): string {
  if (/^[A-Za-z0-9][\w-]{0,63}$/.test(name)) return name;
  return `_${createHash("sha256").update(name, "utf16le").digest("hex").slice(0, 32)}`;
}

export function publishPacket({ connection }: Nats, subject: string, sender: number, packet: Uint8Array): void {
  const maxBytes = connection.info?.max_payload ?? Number.POSITIVE_INFINITY;
  for (const bytes of fragmentsOf(packet, sender, maxBytes)) connection.publish(subject, bytes);
}

export function subscribeToPackets(
  { connection }: Nats,
  subject: string,
  reassembler: Reassembler,
  onPacket: (packet: Uint8Array) => void,
): Subscription {
  return connection.subscribe(subject, {
    callback(error, { data }): void {
      const packet = error ? undefined : reassembler.take(data);
      if (packet) onPacket(packet);
    },
  });
}
