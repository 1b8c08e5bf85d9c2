// Small cases of lock-words.js, and bugs that they must find. `npm run soak -- lock-words` runs larger ones.
import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Cell } from "#internal/session/cell";
import { hashOf, NameTable } from "#internal/session/name-table";
import { Visits } from "#internal/session/service/visits";
import { hung, read, run, thief, write } from "./lock-words.js";
import { namesThatAgree } from "./support.js";

const twins = namesThatAgree(2, hashOf);
const scenarios = {
  "two writers": { one: [write], other: [write] },
  "a reader and a writer": { one: [read], other: [write] },
  "two readers": { one: [{ ...read, hangs: true }], other: [read] },
  "a try": { one: [hung], other: [{ ...write, ifAvailable: true }] },
  "two names with one hash": { one: [{ ...hung, name: twins[0] }], other: [{ ...write, name: twins[1] }] },
  "a theft from a hung thread": { one: [hung], other: [thief] },
  "a thread that dies at any step": { one: [write], other: [], dies: true },
  "writers with tokens only": { one: [write, write], other: [write], tabled: false },
  "a reader and a writer with tokens only": { one: [read, read], other: [write], tabled: false },
  "a theft with tokens only": { one: [hung], other: [thief], tabled: false },
};

for (const [title, scenario] of Object.entries(scenarios)) {
  test(`every interleaving is right: ${title}`, () => {
    assert.ok(run(scenario) > 100);
  });
}

/** Runs with one piece of a class's compiled text replaced. */
async function withBug(Class, file, right, wrong, action) {
  const url = import.meta.resolve(`#internal/session/${file}`);
  const source = readFileSync(new URL(url), "utf8");
  assert.ok(source.includes(right), `${file} no longer has: ${right}`);
  const text = source.replace(right, wrong).replace(/(?<=from ")\.[^"]+/g, (path) => new URL(path, url));
  const faulty = (await import(`data:text/javascript,${encodeURIComponent(text)}`))[Class.name];
  const real = Object.getOwnPropertyDescriptors(Class.prototype);
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(faulty.prototype));
  try {
    action();
  } finally {
    Object.defineProperties(Class.prototype, real);
  }
}

const [table, cell, visits] = [
  [NameTable, "name-table"],
  [Cell, "cell"],
  [Visits, "service/visits"],
];
const TWO = /two holders|did not rise/;
const bugs = [
  ["a rival in the bucket is overlooked", table, "this.nextWithHash(others, hash) !== 0", "false", "two writers", TWO],
  ["a counted visit is overlooked", table, "this.visitsOf(hash) > 0", "false", "two writers", TWO],
  [
    "a slot is confirmed after the service has looked",
    table,
    "Atomics.compareExchange(this.records, slot * RECORD + WORD, tenant, word) === tenant",
    "Atomics.or(this.records, slot * RECORD + WORD, word)",
    "two writers",
    TWO,
  ],
  [
    "a slot is awaited after it was vacated",
    table,
    "return this.mark(slot, PINNED, AWAITED",
    "return true | this.mark(slot, PINNED, AWAITED",
    "two writers",
    /for ever/,
  ],
  ["names are told apart by hash", table, "tenancy?.name === name", "tenancy", "two names with one hash", /for ever/],
  [
    "a hung holder is never ousted",
    table,
    "this.mark(slot, STOLEN, OUSTED)",
    "",
    "a theft from a hung thread",
    /for ever/,
  ],
  [
    "a dead thread's slots stay taken",
    table,
    "=== tenant)\n                this.vacate(slot)",
    "=== tenant);",
    "a thread that dies at any step",
    /for ever|left taken/,
  ],
  ["a reader by visit draws its own fence", visits, "?? holder?.fence", "", "two readers", /two fences/],
  [
    "both sides uncount a visit",
    cell,
    "& COUNTED) !== 0;\n    }\n    // The app",
    "& COUNTED) >= 0;\n    }\n    // The app",
    "two readers",
    /twice/,
  ],
  [
    "a thread enters without compare-and-swap",
    cell,
    "Atomics.compareExchange(this.page, this.at + WORD, word, (word & ~FRESH) + count) === word",
    "Atomics.store(this.page, this.at + WORD, (word & ~FRESH) + count)",
    "writers with tokens only",
    /two holders|did not rise|for ever/,
  ],
  [
    "a token is taken without compare-and-swap",
    cell,
    "Atomics.compareExchange(this.page, this.at + WORD, word, word & ~(OPEN | FRESH)) === word",
    "!this.shut()",
    "writers with tokens only",
    TWO,
  ],
];

for (const [title, [Class, file], right, wrong, scenario, complaint] of bugs) {
  test(`the search finds a planted bug: ${title}`, () =>
    withBug(Class, file, right, wrong, () => assert.throws(() => run(scenarios[scenario]), complaint)));
}

test.run();
