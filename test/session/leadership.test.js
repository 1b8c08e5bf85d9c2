import { setTimeout as sleep } from "node:timers/promises";
import { joinSession, openSession } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { aborted, exitWhenDone, isFree, rejection, until } from "./support.js";

let members;
exitWhenDone(test);
test.before.each(async () => {
  const opener = await openSession({ label: "ash" });
  members = [
    opener,
    await joinSession(opener.invite(), { label: "elm" }),
    await joinSession(opener.invite(), { label: "oak" }),
  ];
});
test.after.each(() => Promise.all(members.map((member) => member.close())));

test("every candidate leads in turn, one at a time, and watchers see each term", async () => {
  const seen = [];
  const terms = [];
  const stop = members[0].watchLeader("job", (leader) => seen.push(leader));
  await until(() => seen.length === 1);
  let leading = 0;
  const stand = (member) =>
    member.lead("job", async ({ fence, signal, resign }) => {
      assert.is(++leading, 1);
      terms.push({ id: member.id, label: member.label, fence });
      await until(() => seen.at(-1)?.fence === fence);
      assert.equal(await members[2].leader("job"), terms.at(-1));
      resign();
      await aborted(signal);
      await sleep(5);
      leading--;
      return member.label;
    });
  assert.equal(await Promise.all(members.map(stand)), ["ash", "elm", "oak"]);
  await until(() => seen.at(-1) === null);
  stop();
  assert.equal(seen.filter(Boolean), terms);
  assert.ok(terms[0].fence < terms[1].fence && terms[1].fence < terms[2].fence);
  assert.equal([seen[0], await members[1].leader("job")], [null, null]);
});

test("a signal withdraws a candidate, and makes a leader resign without an error", async () => {
  const [first, second] = [new AbortController(), new AbortController()];
  const task = ({ signal }) => sleep(60_000, "slept", { signal });
  const leader = members[1].lead("job", task, { signal: first.signal });
  await until(() => members[1].leader("job"));
  const candidate = members[2].lead("job", task, { signal: second.signal });
  second.abort("withdrawn");
  assert.is(await rejection(candidate), "withdrawn");
  first.abort();
  assert.is(await leader, undefined);
});

test("a leader that closes or throws is succeeded, and leadership takes no lock's name", async () => {
  const first = members[0].lead("job", ({ signal }) => aborted(signal).then(() => "stopped"));
  await until(() => members[0].leader("job"));
  assert.ok(await isFree(members[1], "job"));
  const second = rejection(members[1].lead("job", () => Promise.reject("broken")));
  const third = members[2].lead("job", () => "led");
  await members[0].close();
  assert.equal(await Promise.all([first, second, third]), ["stopped", "broken", "led"]);
});

test("lead refuses options that it would otherwise ignore", async () => {
  const member = await openSession();
  const { signal } = new AbortController();
  assert.instance(await rejection(member.lead("a", () => {}, signal)), TypeError);
  assert.match((await rejection(member.lead("a", () => {}, { timeout: 5 }))).message, 'no option "timeout"');
  await member.close();
});

test.run();
