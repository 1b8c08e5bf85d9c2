// Checks what the processes of a session recorded. Times are milliseconds on the machine's one monotonic clock.
//
// A process records `held` with `from` and `to`, two times at which its signal had not fired; `ask` and `settled` for
// each request; and `failed` for each rejection. The scenario records what it allows and what it demands:
//   `excuse`  a process may lose its locks, and leave requests unanswered
//   `rival`   a process may hold beside another until `until`, because the servers lost writes
//   `due`     a name must be granted within `withinMs`
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const now = () => Number(process.hrtime.bigint()) / 1e6;

export function readHistory(folder) {
  // What follows the last line break was cut short by a kill.
  const linesOf = (file) => readFileSync(join(folder, file), "utf8").split("\n").slice(0, -1);
  return readdirSync(folder).flatMap((who) => linesOf(who).map((line) => ({ who, ...JSON.parse(line) })));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** A long hold is recorded again and again, and its last record covers the others. */
function holdsOf(records) {
  const latest = new Map(records.map((record) => [`${record.who} ${record.request}`, record]));
  return [...latest.values()].sort((one, other) => one.from - other.from);
}

function* orderViolations(holds, rivals) {
  const isRival = ({ who, to }) => rivals.some(({ process, until }) => process === who && to <= until);
  let [longest, highest] = [holds[0], holds[0]];
  for (const hold of holds.slice(1)) {
    const { who, name, from, to, fence } = hold;
    if (from < longest.to && !isRival(longest) && !isRival(hold)) {
      yield `two holders: ${longest.who} and ${who} both held ${name} for ${Math.ceil(Math.min(to, longest.to) - from)} ms`;
    }
    if (fence <= highest.fence)
      yield `falling fence: ${who} got ${fence} for ${name}, after ${highest.who} got ${highest.fence}`;
    if (to > longest.to) longest = hold;
    if (fence > highest.fence) highest = hold;
  }
}

function* failureViolations(failures, excuses) {
  for (const { who, name, code, reason, message } of failures) {
    const excuse = excuses.find(({ process }) => process === who);
    if (!excuse?.codes.includes(code)) yield `failed request: ${who} got ${code} for ${name}: ${message}`;
    else if (excuse.reasons && !excuse.reasons.includes(reason)) yield `wrong cause: ${who} lost ${name} as ${reason}`;
  }
}

/** With `timed` false, nothing depends on the speed of the machine: a grant may come late, and a lease run out. */
export function checkHistory(history, { timed = true } = {}) {
  const byType = groupBy(history, ({ type }) => type);
  const all = (type) => byType.get(type) ?? [];
  const holds = holdsOf(all("held"));
  const byName = groupBy(holds, ({ name }) => name);
  const violations = [...byName.values()].flatMap((ofName) => [...orderViolations(ofName, all("rival"))]);
  const failures = all("failed").filter(({ code }) => timed || code !== "LOCK_LOST");
  for (const violation of failureViolations(failures, all("excuse"))) violations.push(violation);

  const settled = new Set(all("settled").map(({ who, request }) => `${who} ${request}`));
  const gone = new Set(all("excuse").flatMap(({ process, dies }) => (dies ? [process] : [])));
  for (const { who, request, name } of all("ask")) {
    if (!gone.has(who) && !settled.has(`${who} ${request}`)) violations.push(`no answer: ${who} asked for ${name}`);
  }

  const waits = all("due").map(({ what, name, since, withinMs, notTo }) => {
    const grant = byName.get(name)?.find(({ who, from }) => from >= since && who !== notTo);
    const waitedMs = Math.round((grant?.from ?? Number.POSITIVE_INFINITY) - since);
    if (!grant || (timed && waitedMs > withinMs)) violations.push(`late: ${what} took ${waitedMs} ms, not ${withinMs}`);
    return { what, waitedMs };
  });
  if (holds.length === 0) violations.push("no grants");
  return { violations, waits, grants: holds.length, losses: all("failed").length };
}
