// The layout of every control primitive. Any change to it, other than a new type at the end, is a new wire version.
import type { ChannelEnd, Content, Lack, Numbered, OrderedCast } from "../../protocols/acp/delivery/messages.js";
import type { HeldName, LentName } from "../../protocols/acp/live/messages.js";
import {
  type AcpMessage,
  type Body,
  type ClaimSummary,
  EXCLUSIVE,
  SHARED,
  STEAL,
  UNWANTED,
  URGENT,
  WANTED,
} from "../../protocols/acp/messages.js";
import type { ByteReader, ByteWriter } from "./bytes.js";
import { Malformed } from "./bytes.js";
import {
  between,
  blob,
  type Field,
  flag,
  integer,
  listOf,
  natural,
  oneOf,
  real,
  record,
  text,
  union,
  type Variants,
} from "./fields.js";

const resource = text;
const request = integer;
const epoch = natural;
const mode: Field<number> = oneOf(EXCLUSIVE, SHARED);
const names = { epoch, resources: listOf(resource) };
const recall: Field<number> = oneOf(UNWANTED, WANTED, URGENT);
const modes: Field<number> = oneOf(
  0,
  EXCLUSIVE,
  SHARED,
  EXCLUSIVE | SHARED,
  EXCLUSIVE | STEAL,
  EXCLUSIVE | SHARED | STEAL,
);
const demand = { resource, modes, priority: between(0, 255), turnMs: real, lastServed: real, clock: real };
const stamp = { epoch, round: natural, step: integer };
const claim = record<ClaimSummary>({ request, mode: oneOf("exclusive", "shared"), fence: natural, turnMs: real });
const findings = {
  query: integer,
  answeredBy: natural,
  controller: integer,
  state: oneOf("exclusive", "shared", "free"),
  contended: flag,
  holders: listOf(natural),
};

const spread = oneOf("member", "everyone", "group", "subtree", "below", "nearest");
const [channel, serial] = [natural, natural];
const data = { payload: blob };
const command = { resource, fence: natural, sequence: natural, payload: blob };
const decisions = { deny: { resource }, ballot: { resource, request }, vote: { resource, request, inFavour: flag } };
const numbered = {
  channel,
  serial,
  previous: serial,
  contents: listOf(union<Content>({ data, command, ...decisions, offer: { resource }, revoke: { resource } })),
};

const body = union<Body>({
  data,
  command,
  busy: { resource, request },
  ...decisions,
  offer: { resource },
  delegation: { resource, controller: integer, term: natural, epoch },
  standing: { resource, serial: natural, claims: listOf(claim) },
  resync: { resource, known: listOf(natural) },
  repaired: {},
  answer: findings,
  inquiry: { ...findings, resource, asker: natural, ahead: listOf(natural) },
  submission: { group: text, serial: natural, version: natural, era: natural, payload: blob },
  ordered: { sender: natural, era: natural, sequence: natural, payload: blob },
  numbered,
  proposal: { serial, previous: serial, group: text, payload: blob },
  revoke: { resource },
});

const variants: Variants<AcpMessage> = {
  request: { epoch, ...demand },
  grant: {
    resource,
    ...stamp,
    mode,
    fence: natural,
    lastFence: natural,
    deadline: real,
    recall,
    cutoff: real,
  },
  return: { ...demand, ...stamp, fence: natural },
  recall: { resource, ...stamp, recall, cutoff: real },
  renew: { resource, ...stamp, clock: real },
  extend: { resource, ...stamp, deadline: real },
  probe: { resource, ...stamp },
  full: { resource, reason: oneOf("limit", "lease") },
  seek: {
    resource,
    purpose: oneOf("try-exclusive", "try-shared", "revoke", "query"),
    origin: natural,
    subject: integer,
    descending: flag,
    ttl: natural,
  },
  post: {
    spread,
    origin: natural,
    target: integer,
    group: text,
    ttl: natural,
    body,
  },
  group: { group: text, distance: real },
  hello: {},
  call: { epoch, process: natural },
  report: {
    epoch,
    page: natural,
    pages: natural,
    held: listOf(record<HeldName>({ resource, mode, round: natural })),
    lent: listOf(record<LentName>({ resource, borrower: natural })),
    leaseMs: real,
    clock: real,
    records: flag,
  },
  "keep-alive": { epoch, clock: real, recount: flag, routine: flag },
  lease: { epoch, clock: real, deadline: real, routine: flag },
  disown: { epoch },
  record: names,
  recorded: names,
  erase: names,
  check: { upTo: serial, floor: serial, ends: listOf(record<ChannelEnd>({ channel, serial, spread, group: text })) },
  receipt: { upTo: serial, lacks: listOf(record<Lack>({ channel, serial, joinedMs: real })) },
  resent: { spread, group: text, body: union<Numbered>({ numbered }) },
  taken: { channel },
  order: {
    era: natural,
    first: natural,
    casts: listOf(record<OrderedCast>({ sender: natural, era: natural, serial, group: text, payload: blob })),
    committed: natural,
    committedEra: natural,
    settled: serial,
  },
  placed: { era: natural, upTo: integer },
};

const primitive = union(variants);

function isPrimitive(message: unknown): message is AcpMessage {
  return Object.hasOwn(variants, (message as AcpMessage | null)?.type ?? "");
}

function parseOther(json: string): unknown {
  let message: unknown;
  try {
    message = JSON.parse(json);
  } catch {
    throw new Malformed();
  }
  if (typeof message !== "object" || message === null || isPrimitive(message)) throw new Malformed();
  return message;
}

/** A control primitive, or as JSON an object of any other type: that is how the membership layer's messages go. */
export const message: Field<unknown> = {
  write(writer: ByteWriter, value: unknown): void {
    const binary = isPrimitive(value);
    flag.write(writer, binary);
    if (binary) primitive.write(writer, value);
    else writer.blob(Buffer.from(JSON.stringify(value)));
  },
  read: (reader: ByteReader): unknown =>
    flag.read(reader) ? primitive.read(reader) : parseOther(Buffer.from(reader.blob()).toString()),
};
