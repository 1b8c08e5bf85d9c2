// The short form of `npm run soak -- processes`, and proof that its checker can fail.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { exitWhenDone, sideBySide } from "../session/support.js";
import { findProgram } from "../support/programs.js";
import { checkHistory } from "./history.js";
import { scenarios } from "./scenarios.js";
import { play } from "./stage.js";

const held = (who, request, fence, from, to) => ({ type: "held", who, request, name: "a", fence, from, to });
const clean = [held("p1", 1, 7, 0, 5), held("p1", 1, 7, 0, 10), held("p2", 1, 8, 11, 20)];
const kindsOf = ({ violations }) => violations.map((violation) => violation.split(":")[0]);
const kindsWith = (...records) => kindsOf(checkHistory([...clean, ...records]));

test("the checker catches each broken rule, and only excuses what the scenario allows", () => {
  assert.equal(kindsWith(), []);
  assert.equal(kindsOf(checkHistory([])), ["no grants"]);
  assert.equal(kindsWith(held("p3", 1, 8, 21, 22)), ["falling fence"]);

  const overstay = held("p1", 1, 7, 0, 12);
  assert.equal(kindsWith(overstay), ["two holders"]);
  assert.equal(kindsWith(overstay, { type: "rival", process: "p1", until: 12 }), []);
  assert.equal(kindsWith(overstay, { type: "rival", process: "p1", until: 11 }), ["two holders"]);

  const lost = { type: "failed", who: "p1", name: "a", code: "LOCK_LOST", reason: "paused" };
  const excuse = { type: "excuse", process: "p1", codes: ["LOCK_LOST"], reasons: ["paused"] };
  assert.equal(kindsWith(lost, excuse), []);
  assert.equal(kindsWith({ ...lost, who: "p2" }, excuse), ["failed request"]);
  assert.equal(kindsWith({ ...lost, reason: "left" }, excuse), ["wrong cause"]);

  const ask = { type: "ask", who: "p1", request: 2, name: "a" };
  assert.equal(kindsWith(ask, excuse), ["no answer"]);
  assert.equal(kindsWith(ask, { ...excuse, dies: true }), []);

  const due = { type: "due", what: "it", name: "a", since: 1, withinMs: 10 };
  assert.equal(kindsWith(due), []);
  assert.equal(kindsWith({ ...due, withinMs: 9 }), ["late"]);
  assert.equal(kindsWith({ ...due, notTo: "p2" }), ["late"]);
});

if (findProgram("nats-server", "the short soak")) {
  const waitingTest = sideBySide(test);
  const short = { leaseMs: 3000, timed: false, keep: false };
  exitWhenDone(test);

  waitingTest("processes that start together on a slow cluster never hold together", async () => {
    const { violations, grants } = await play((stage) => scenarios["start-together"](stage, 2), {
      ...short,
      leaseMs: undefined,
    });
    assert.equal([violations, grants], [[], 6]);
  });

  waitingTest("the locks of a killed process move on, to one holder at a time", async () => {
    assert.equal((await play(scenarios["member-killed"], short)).violations, []);
  });

  waitingTest("processes that do not exclude each other are caught", async () => {
    const apart = async (stage) => {
      await stage.cluster();
      for (const name of ["one", "other"]) {
        stage.session.name = name;
        await (await stage.join()).call("hold", "prize");
      }
    };
    assert.ok(kindsOf(await play(apart, short)).includes("two holders"));
  });
}

test.run();
