// Packets over core NATS, which may lose them.
import { createHash } from "node:crypto";
import type { Subscription } from "@nats-io/transport-node";
import { CoppiceError, messageOf } from "../../errors.js";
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

/** Tells when the connection is lost and found, and when it is of no more use. */
export async function watchConnection(
  { connection, core, where }: Nats,
  onChange: (connected: boolean) => void,
  onFailure: (error: CoppiceError) => void,
): Promise<void> {
  const fail = (what: string): void =>
    onFailure(new CoppiceError("UNREACHABLE", `the connection to NATS at ${where} ${what}`));
  connection.closed().then((error) => fail(`was closed${error ? `: ${messageOf(error)}` : ""}`));
  for await (const status of connection.status()) {
    if (status.type === "disconnect" || status.type === "reconnect") onChange(status.type === "reconnect");
    else if (status.type === "error" && status.error instanceof core.PermissionViolationError) {
      // A server that forbids a subject says so only here, and the client would wait for ever.
      fail(`lacks a permission: ${status.error.message}`);
    }
  }
}
