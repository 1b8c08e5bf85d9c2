import { crc32 } from "node:zlib";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodePacket, PacketDecoder } from "#internal/transport/wire/packet";
import { stage } from "../support/floor-stage.js";

const check = (property, numRuns = 400) => fc.assert(property, { seed: 7, numRuns });
const plain = (fields) => fc.record(fields, { noNullPrototype: true });
const variants = (table) =>
  fc.oneof(...Object.entries(table).map(([type, fields]) => plain({ type: fc.constant(type), ...fields })));

/** Every control primitive, over the given kinds of value. */
function primitives({ resource, natural, integer, real }) {
  const payload = fc.uint8Array({ maxLength: 2000 });
  const stamp = { resource, epoch: natural, round: natural, step: integer };
  const demand = {
    resource,
    modes: fc.constantFrom(0, 1, 2, 3, 5, 7),
    priority: fc.nat(255),
    turnMs: real,
    lastServed: real,
    clock: real,
  };
  const mode = fc.constantFrom("exclusive", "shared");
  const recall = fc.nat(2);
  const findings = {
    query: integer,
    answeredBy: natural,
    controller: integer,
    state: mode,
    contended: fc.boolean(),
    holders: fc.array(natural),
  };
  const contents = { data: { payload }, command: { resource, fence: natural, sequence: natural, payload } };
  const numbered = { channel: natural, serial: natural, previous: natural, contents: fc.array(variants(contents)) };
  const cast = { serial: natural, group: resource, payload };
  const body = variants({
    ...contents,
    numbered,
    proposal: { ...cast, previous: natural },
    busy: { resource, request: integer },
    deny: { resource },
    ballot: { resource, request: integer },
    vote: { resource, request: integer, inFavour: fc.boolean() },
    offer: { resource },
    delegation: { resource, controller: integer, term: natural, epoch: natural },
    standing: {
      resource,
      serial: natural,
      claims: fc.array(plain({ request: integer, mode, fence: natural, turnMs: real })),
    },
    resync: { resource, known: fc.array(natural) },
    repaired: {},
    answer: findings,
    inquiry: { ...findings, resource, asker: natural, ahead: fc.array(natural) },
    submission: { group: resource, serial: natural, version: natural, era: natural, payload },
    ordered: { sender: natural, era: natural, sequence: natural, payload },
  });
  const purpose = fc.constantFrom("try-exclusive", "try-shared", "revoke", "query");
  const spread = fc.constantFrom("member", "everyone", "group", "subtree", "below", "nearest");
  return variants({
    request: { epoch: natural, ...demand },
    call: { epoch: natural, process: natural },
    report: {
      epoch: natural,
      page: natural,
      pages: natural,
      held: fc.array(plain({ resource, mode: fc.constantFrom(1, 2), round: natural })),
      lent: fc.array(plain({ resource, borrower: natural })),
      leaseMs: real,
      clock: real,
      records: fc.boolean(),
    },
    "keep-alive": { epoch: natural, clock: real, recount: fc.boolean(), routine: fc.boolean() },
    lease: { epoch: natural, clock: real, deadline: real, routine: fc.boolean() },
    disown: { epoch: natural },
    ...Object.fromEntries(
      ["record", "recorded", "erase"].map((type) => [type, { epoch: natural, resources: fc.array(resource) }]),
    ),
    grant: {
      ...stamp,
      mode: fc.constantFrom(1, 2),
      fence: natural,
      lastFence: natural,
      deadline: real,
      recall,
      cutoff: real,
    },
    return: { ...stamp, ...demand, fence: natural },
    recall: { ...stamp, recall, cutoff: real },
    renew: { ...stamp, clock: real },
    extend: { ...stamp, deadline: real },
    probe: stamp,
    full: { resource, reason: fc.constantFrom("limit", "lease") },
    seek: { resource, purpose, origin: natural, subject: integer, descending: fc.boolean(), ttl: natural },
    post: { spread, origin: natural, target: integer, group: resource, ttl: natural, body },
    group: { group: resource, distance: real },
    hello: {},
    check: {
      upTo: natural,
      floor: natural,
      ends: fc.array(plain({ channel: natural, serial: natural, spread, group: resource })),
    },
    receipt: { upTo: natural, lacks: fc.array(plain({ channel: natural, serial: natural, joinedMs: real })) },
    resent: { spread, group: resource, body: variants({ numbered }) },
    taken: { channel: natural },
    order: {
      ...Object.fromEntries(["era", "first", "committed", "committedEra", "settled"].map((key) => [key, natural])),
      casts: fc.array(plain({ ...cast, sender: natural, era: natural })),
    },
    placed: { era: natural, upTo: integer },
  });
}

const natural = fc.maxSafeNat();
const integer = fc.maxSafeInteger();
const anyString = fc.array(fc.nat(0xffff)).map((units) => String.fromCharCode(...units));
const message = fc.oneof(
  { weight: 9, arbitrary: primitives({ resource: anyString, natural, integer, real: fc.double({ noNaN: true }) }) },
  { weight: 1, arbitrary: plain({ type: fc.constant("beat"), label: anyString, version: natural }) },
);
const ends = { incarnation: natural, generation: natural, peerIncarnation: integer, peerGeneration: integer };
const counts = { ...ends, sequence: natural, acknowledged: natural };
const frame = fc.oneof(
  plain({ kind: fc.constant("data"), ...counts, message: fc.array(message) }),
  plain({ kind: fc.constantFrom("hello", "ack"), ...counts, message: fc.constant(undefined) }),
);
const packet = fc.oneof(
  plain({ from: natural, to: natural, frame }),
  plain({ from: natural, to: natural, bare: message }),
);

function faultOf(bytes, isHere = () => true) {
  const decoder = new PacketDecoder(isHere);
  const decoded = decoder.decode(bytes);
  const faults = Object.keys(decoder.dropped).filter((fault) => decoder.dropped[fault] === 1);
  assert.is(faults.length, decoded ? 0 : 1);
  return faults[0];
}

test("every packet comes back as it was sent", () => {
  check(
    fc.property(packet, (sent) => assert.equal(new PacketDecoder(() => true).decode(encodePacket(sent)), sent)),
    1500,
  );
});

test("version 2 keeps its layout", () => {
  const bare = { type: "request", epoch: 0, resource: "r", modes: 1, priority: 0, turnMs: 2, lastServed: 0, clock: 1 };
  const bytes = Buffer.from(encodePacket({ from: 1, to: 64, bare }));
  assert.is(
    bytes.subarray(0, -4).toString("hex"),
    "022d00000002800102020000047200020000000000000000400000000000000000000000000000f03f",
  );
});

test("any flipped bit, and any cut, is caught", () => {
  check(
    fc.property(packet, fc.nat(), (sent, where) => {
      const bytes = encodePacket(sent);
      assert.is(faultOf(bytes.subarray(0, where % bytes.length)), "truncated");
      bytes[(where >> 3) % bytes.length] ^= 1 << (where & 7);
      assert.ok(["version", "truncated", "checksum"].includes(faultOf(bytes)));
    }),
  );
});

test("a later version, and a packet for someone else, are each counted as that", () => {
  const bytes = encodePacket({ from: 1, to: 2, bare: { type: "hello" } });
  assert.is(
    faultOf(bytes, (member) => member === 3),
    "target",
  );
  bytes[0]++;
  assert.is(faultOf(bytes), "version");
});

test("garbage under a right checksum never throws", () => {
  let malformed = 0;
  check(
    fc.property(packet, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1 }), (sent, edits) => {
      const bytes = Buffer.from(encodePacket(sent));
      for (const [where, byte] of edits) bytes[5 + (where % (bytes.length - 9))] = byte;
      bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
      if (faultOf(bytes) === "malformed") malformed++;
    }),
    1500,
  );
  assert.ok(malformed > 100);
});

test("no primitive that decodes, however senseless, makes an actor throw", () => {
  const senseless = primitives({
    resource: fc.constantFrom("r", "-r"),
    natural: fc.nat(4),
    integer: fc.integer({ min: -2, max: 4 }),
    real: fc.constantFrom(-Infinity, 0, 2, 500, Infinity),
  });
  check(
    fc.property(
      fc.array(fc.tuple(fc.nat(3), fc.nat(3), senseless), { size: "medium" }),
      fc.boolean(),
      (mail, leases) => {
        const s = stage("c-h h-x h-y", { leaseMs: leases ? 100 : undefined })
          .ask("x y")
          .ask("h", { mode: "shared" })
          .run(5);
        for (const [from, to, primitive] of mail) {
          if (from !== to) s.forge(s.names[from], s.names[to], primitive);
          s.run(1);
        }
        s.run(300);
      },
    ),
  );
});

test.run();
