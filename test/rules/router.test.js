import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { planRouter, Router } from "#internal/runtime/router/router";

function send(router, to, record) {
  const at = router.to[to].record(record.length);
  router.to[to].words.set(record, at);
}

test("records arrive whole and in order, however they straddle or exceed the ring", () => {
  const property = fc.property(fc.array(fc.oneof(fc.nat(5), fc.nat(150_000)), { maxLength: 8 }), (lengths) => {
    const plan = planRouter(2, [[0, 1]]);
    const [sender, receiver] = [new Router(plan, 0), new Router(plan, 1)];
    const records = lengths.map((length, record) => new Int32Array(length).map((_, word) => word * 31 + record));
    const received = [];
    const inbox = { receive: (words, at, length) => received.push(words.slice(at, at + length)) };
    for (const record of records) {
      send(sender, 1, record);
      sender.flush();
      receiver.drain(inbox);
    }
    while (!sender.flush()) receiver.drain(inbox);
    receiver.drain(inbox);
    assert.is(received.length, records.length);
    for (const [at, record] of records.entries())
      assert.ok(Buffer.from(record.buffer).equals(Buffer.from(received[at].buffer)));
  });
  fc.assert(property, { seed: 8, numRuns: 40 });
});

test("a run does not end while a record is in flight, and does once it has been taken", () => {
  const plan = planRouter(1, [[0, 0]]);
  const router = new Router({ ...plan, links: plan.links.slice(0, 1) }, 0);
  send(router, 0, [7]);
  router.rest();
  assert.not(router.ended);
  router.drain({ receive() {} });
  router.rest();
  assert.ok(router.ended);
});

test.run();
