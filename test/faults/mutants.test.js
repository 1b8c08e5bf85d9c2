// Each mutant is the built simulation with one rule taken out of the protocol. The checkers must catch them all.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scenarioOf } from "#internal/study/faults/scenario";
import { scratch } from "../support/cli.js";

const TWO_HOLDERS = /while node \d+ held it/;
const LOW_FENCE = /with the fence|granted the fence/;
const TWO_AUTHORITIES = /both have authority/;

/** What is removed; the violation that must follow; and the edits, as a file under protocols, a text and its stand-in. */
const mutants = [
  [
    "the anchored deadline",
    TWO_HOLDERS,
    ["acp/loans", 'type: "grant",', 'type: "grant", spanMs: branch.deadline - self.now,'],
    ["acp/token", "newLoan(from, message)", "newLoan(from, { ...message, deadline: self.now + 0.8 * message.spanMs })"],
  ],
  [
    "a lease's drift margin",
    /after its lender's record/,
    ["acp/lease-rules", "(spanMs * (1 - drift)) / (1 + drift)", "spanMs"],
  ],
  [
    "the authority cap",
    /after the authority/,
    ["acp/controller", "deadline: until, recall", "deadline: self.now + self.config.leaseMs, recall"],
  ],
  [
    "the cap by the lender's lease",
    /after that member's own/,
    ["acp/lease-rules", "Math.min(loan.deadline, now + leaseMs)", "now + leaseMs"],
  ],
  [
    "the stamp check",
    /held it|the fence|a lease|'s lease/,
    ["acp/lease-rules", "return message.epoch ===", "return true || message.epoch ==="],
  ],
  [
    "expiry before extension",
    /after it had ended|held it/,
    ["acp/leases", "loan !== null && now >= loan.deadline", "false"],
    ["acp/leases", "now >= hold.deadline", "false"],
    ["acp/leases", "Math.min(loan.deadline, loan.renewAt,", "Math.min(loan.renewAt,"],
  ],
  [
    "waiting for the lease after a probe",
    TWO_HOLDERS,
    ["acp/leases", "now >= branch.deadline", "now >= Math.min(branch.deadline, branch.probeAt)"],
  ],
  ["raising the fence on a reclaim", LOW_FENCE, ["acp/loans", "loan.fence = loan.lastFence;", ""]],
  [
    "the successor's start at the ceiling",
    LOW_FENCE,
    ["membership/authority", "record?.fenceCeiling ?? 0", "record?.fenceStart ?? 0"],
  ],
  [
    "the authority's drift margin",
    TWO_AUTHORITIES,
    ["membership/authority", /afterDrift\((\w+), [\w.]+\)|\((leaseMs) \* \(1 - drift\)\) \/ \(1 \+ drift\)/, "$1$2"],
  ],
  [
    "the successor's wait",
    TWO_AUTHORITIES,
    ["membership/authority", "replica.since + (record?.leaseMs ?? 0)", "replica.since + (record?.leaseMs ?? 0) / 2"],
  ],
  [
    "the directory's compare-and-set",
    TWO_AUTHORITIES,
    ["membership/directory", "request.revision === history[0].revision", "true"],
  ],
  [
    "one grant a request",
    /was not waiting/,
    [
      "acp/holds",
      "entry.queue.shift()",
      "entry.queue.length > 1 ? entry.queue.splice(1, 1) && entry.queue[0] : entry.queue.shift()",
    ],
  ],
  ["the degree limit", /parent map gives/, ["membership/tree", "< limits.degree", "<= limits.degree"]],
  [
    "one visit a pass",
    /and the bound is/,
    ["acp/demand", "if (branch.counted & STEAL ||", "if (branch.counted & STEAL || branch.id === SELF ||"],
  ],
  ["the reclaim", /still waiting/, ["acp/leases", "reclaim(node, self, entry, branch);", ""]],
];

/** The faults without which a rule is seldom missed, so that the search can skip the seeds that lack them. */
const needs = {
  "the anchored deadline": ({ pauses, partitions }) => pauses + partitions >= 3,
  "the stamp check": ({ pauses, partitions }) => pauses + partitions >= 3,
  "expiry before extension": ({ pauses, partitions }) => pauses + partitions === 6,
  "the authority's drift margin": ({ drift, crashes, loss }) => drift === 0.1 && crashes > 0 && loss === 0,
  "one visit a pass": (faults) => Object.keys(faults).length === 0,
};

async function mutate(name, edits) {
  const left = new Set(edits);
  const edit = ({ path }) => {
    let contents = readFileSync(path, "utf8");
    for (const one of edits.filter(([file]) => path.endsWith(`/protocols/${file}.js`))) {
      const edited = contents.replace(one[1], one[2]);
      if (edited !== contents) left.delete(one);
      contents = edited;
    }
    return { contents };
  };
  const outfile = scratch(`${name}.mjs`);
  await build({
    entryPoints: [fileURLToPath(import.meta.resolve("#internal/study/faults/soak"))],
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
    plugins: [{ name: "mutant", setup: (bundler) => bundler.onLoad({ filter: /protocols/ }, edit) }],
  });
  assert.equal([...left], [], "the text to edit is no longer there");
  return import(pathToFileURL(outfile));
}

for (const [rule, expected, ...edits] of mutants) {
  test(`without ${rule}, a seed fails and says how to repeat it`, async () => {
    const { soakSessions } = await mutate(rule, edits);
    for (let seed = 0; seed < 20_000; seed++) {
      if (needs[rule]?.(scenarioOf(seed).faults ?? {}) === false) continue;
      const [failure] = soakSessions(seed, 1).failures;
      if (!expected.test(failure ?? "")) continue;
      assert.match(failure, `SEED=${seed} npm run soak -- sessions 1`);
      return;
    }
    assert.unreachable("no seed caught it");
  });
}

test.run();
