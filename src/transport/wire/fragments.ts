// A packet too long for one message goes in fragments: a mark, the sender, how many more follow, and a run of its bytes.
// One sender's messages arrive in order. If one is lost, the packet fails its checks and is resent like any other.

/** No packet begins with it, since that would be its version. */
const MARK = 0xff;
const SENDER_BYTES = 6;
const HEADER_BYTES = 1 + SENDER_BYTES + 4;

export function fragmentsOf(packet: Uint8Array, sender: number, maxBytes: number): Uint8Array[] {
  if (packet.length <= maxBytes) return [packet];
  const room = maxBytes - HEADER_BYTES;
  const count = Math.ceil(packet.length / room);
  return Array.from({ length: count }, (_, at): Uint8Array => {
    const header = Buffer.alloc(HEADER_BYTES, MARK);
    header.writeUIntLE(sender, 1, SENDER_BYTES);
    header.writeUInt32LE(count - 1 - at, 1 + SENDER_BYTES);
    return Buffer.concat([header, packet.subarray(at * room, (at + 1) * room)]);
  });
}

/** Puts one receiver's packets together again. */
export class Reassembler {
  private readonly partial = new Map<number, { left: number; readonly runs: Uint8Array[] }>();

  /** Returns a packet once it has ended. */
  take(message: Uint8Array): Uint8Array | undefined {
    if (message[0] !== MARK || message.length < HEADER_BYTES) return message;
    const bytes = Buffer.from(message.buffer, message.byteOffset, message.length);
    const sender = bytes.readUIntLE(1, SENDER_BYTES);
    const left = bytes.readUInt32LE(1 + SENDER_BYTES);
    const begun = this.partial.get(sender);
    const runs = begun?.left === left + 1 ? begun.runs : [];
    runs.push(bytes.subarray(HEADER_BYTES));
    if (left > 0) {
      this.partial.set(sender, { left, runs });
      return undefined;
    }
    this.partial.delete(sender);
    return Buffer.concat(runs);
  }

  keepOnly(senders: ReadonlySet<number>): void {
    for (const sender of this.partial.keys()) if (!senders.has(sender)) this.partial.delete(sender);
  }
}
