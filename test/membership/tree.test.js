import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseRecord, RECORD_FORMAT } from "#internal/protocols/membership/records";
import { bind, unbind } from "#internal/protocols/membership/tree";
import { fails } from "../support/errors.js";

const seatsFrom = (parents) => Object.entries(parents).map(([id, parent]) => ({ id: Number(id), parent }));
const roomy = { degree: 4, height: 9, members: 99 };

function checkTree(seats, { degree, height }) {
  const parents = new Map(seats.map(({ id, parent }) => [id, parent]));
  assert.is(seats.filter(({ parent }) => parent === null).length, Math.min(1, seats.length));
  for (const { id } of seats) {
    assert.ok(seats.filter(({ parent }) => parent === id).length <= degree);
    let depth = 0;
    for (let at = parents.get(id); at !== null; at = parents.get(at)) assert.ok(parents.has(at) && ++depth <= height);
  }
}

test("any run of binds and removals leaves a tree within its limits, and refuses only when that is full", () => {
  const steps = fc.array(fc.tuple(fc.nat(2), fc.nat(99)), { maxLength: 120, size: "max" });
  const property = fc.property(
    fc.integer({ min: 1, max: 3 }),
    fc.integer({ min: 1, max: 3 }),
    steps,
    (degree, height, run) => {
      const limits = { degree, height, members: 30 };
      const capacity = Math.min(30, degree === 1 ? height + 1 : (degree ** (height + 1) - 1) / (degree - 1));
      let seats = [];
      for (const [id, [kind, pick]] of run.entries()) {
        const other = seats[pick % seats.length]?.id;
        const next =
          kind > 0 || other === undefined ? bind(seats, limits, { id }, other) : unbind(seats, limits, other);
        if (!next) assert.is(seats.length, capacity);
        seats = next ?? seats;
        checkTree(seats, limits);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("the eldest child takes the place of the root, and of a hop", () => {
  const seats = seatsFrom({ 1: null, 2: 1, 3: 1, 4: 2, 5: 2 });
  assert.equal(unbind(seats, roomy, 1), seatsFrom({ 2: null, 3: 2, 4: 2, 5: 2 }));
  assert.equal(unbind(seats, roomy, 2), seatsFrom({ 1: null, 3: 1, 4: 1, 5: 4 }));
});

test("an heir with too many children leaves them to its own eldest", () => {
  const seats = seatsFrom({ 1: null, 2: 1, 3: 1, 4: 2, 5: 2 });
  assert.equal(unbind(seats, { ...roomy, degree: 2 }, 1), seatsFrom({ 2: null, 3: 2, 4: 2, 5: 4 }));
});

test("a record of a later format, or of another program, is refused", async () => {
  const stored = '{"format":1,"version":1,"limits":{"degree":2,"height":2,"members":7},"fenceFloor":0,"seats":[]}';
  assert.is(parseRecord("tree", stored).version, 1);
  await fails(() => parseRecord("tree", JSON.stringify({ format: RECORD_FORMAT + 1 })), "MISMATCH", /upgrade/);
  for (const text of ["", "null", "{}", stored])
    await fails(() => parseRecord("authority", text), "MISMATCH", /not written/);
});

test.run();
