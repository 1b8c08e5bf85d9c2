// A packet is one frame of a link that leaves the process: version, length, header, messages, CRC-32.
import { crc32 } from "node:zlib";
import type { Frame } from "../../model/link.js";
import { ByteReader, ByteWriter, Malformed } from "./bytes.js";
import { type Field, flag, integer, listOf, natural, oneOf, record } from "./fields.js";
import { message } from "./primitives.js";

const VERSION = 2;
const PREFIX_BYTES = 5;
const CHECKSUM_BYTES = 4;

/** With `from`, a frame's incarnation and sequence number identify it for good. A bare message is sent only once. */
export type Packet<Message = unknown> = { readonly from: number; readonly to: number } & (
  | { readonly frame: Frame<readonly Message[]> }
  | { readonly bare: Message }
);

export type PacketFault = "truncated" | "version" | "checksum" | "malformed" | "target";

const header = record<Omit<Frame<unknown>, "message">>({
  kind: oneOf("hello", "data", "ack"),
  incarnation: natural,
  generation: natural,
  peerIncarnation: integer,
  peerGeneration: integer,
  sequence: natural,
  acknowledged: natural,
});
const writer = new ByteWriter();

function writeFrame(frame: Frame<readonly unknown[]>, item: Field<unknown>): void {
  header.write(writer, frame);
  if (frame.kind === "data") listOf(item).write(writer, frame.message ?? []);
}

function readFrame(reader: ByteReader, item: Field<unknown>): Frame<readonly unknown[]> {
  const fields = header.read(reader);
  return Object.assign(fields, { message: fields.kind === "data" ? listOf(item).read(reader) : undefined });
}

/** `item` is the layout of a message, which by default is a session's. */
export function encodePacket(packet: Packet, item: Field<unknown> = message): Uint8Array {
  writer.length = PREFIX_BYTES;
  natural.write(writer, packet.from);
  natural.write(writer, packet.to);
  flag.write(writer, "bare" in packet);
  if ("bare" in packet) item.write(writer, packet.bare);
  else writeFrame(packet.frame, item);
  const end = writer.reserve(CHECKSUM_BYTES);
  const { bytes, length } = writer;
  bytes[0] = VERSION;
  bytes.writeUInt32LE(length, 1);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, end)), end);
  return Buffer.from(bytes.subarray(0, length));
}

function parse(reader: ByteReader, item: Field<unknown>): Packet {
  const from = natural.read(reader);
  const to = natural.read(reader);
  const packet = flag.read(reader)
    ? { from, to, bare: item.read(reader) }
    : { from, to, frame: readFrame(reader, item) };
  if (!reader.done) throw new Malformed();
  return packet;
}

function decode(bytes: Buffer, item: Field<unknown>): Packet | PacketFault {
  if (bytes.length > 0 && bytes[0] !== VERSION) return "version";
  const end = bytes.length - CHECKSUM_BYTES;
  if (end < PREFIX_BYTES || bytes.length < bytes.readUInt32LE(1)) return "truncated";
  if (bytes.readUInt32LE(end) !== crc32(bytes.subarray(0, end))) return "checksum";
  try {
    return parse(new ByteReader(bytes, PREFIX_BYTES, end), item);
  } catch (error) {
    if (error instanceof Malformed) return "malformed";
    throw error;
  }
}

/** Reads packets, and drops and counts the bad ones. To the link layer a dropped packet is a lost one. */
export class PacketDecoder<Message = unknown> {
  readonly dropped: Record<PacketFault, number> = { truncated: 0, version: 0, checksum: 0, malformed: 0, target: 0 };

  constructor(
    private readonly isHere: (member: number) => boolean,
    private readonly item: Field<unknown> = message,
  ) {}

  decode(bytes: Uint8Array): Packet<Message> | undefined {
    const packet = decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), this.item);
    if (typeof packet !== "string" && this.isHere(packet.to)) return packet as Packet<Message>;
    this.dropped[typeof packet === "string" ? packet : "target"]++;
    return undefined;
  }
}
