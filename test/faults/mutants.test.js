// Each mutant is the built simulation with one rule taken out of the protocol. The checkers must catch them all.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { scenarioOf } from "./scenarios.js";

const TWO_HOLDERS = /while node \d+ held it/;
const LOW_FENCE = /with the fence|granted the fence/;
const WITHOUT_CLOCK = ["membership/member", "process, wallMicros, clockFences", "process, clockFences"];
const UNSAFE = /while node \d+ held it|with the fence|granted the fence|the directory says/;
const TWO_AUTHORITIES = /both have authority/;

/** What is removed; the violation that must follow; and the edits, as a file under protocols, a text and its stand-in. */
const onFixedTrees = [
  [
    "the anchored deadline",
    TWO_HOLDERS,
    ["acp/loans", 'type: "grant",', 'type: "grant", spanMs: branch.deadline - self.now,'],
    ["acp/token", "newLoan(from, message)", "newLoan(from, { ...message, deadline: self.now + 0.8 * message.spanMs })"],
  ],
  [
    "a loan's drift margin",
    /its lender's record/,
    ["acp/lease-rules", "(spanMs * (1 - drift)) / (1 + drift)", "spanMs"],
  ],
  [
    "the cap by the lender's lease",
    /the one that it is made from/,
    ["acp/lease-rules", "Math.min(loan.deadline, now + leaseMs)", "now + leaseMs"],
  ],
  [
    "the stamp check",
    /held it|the fence|a lease/,
    ["acp/lease-rules", "return message.epoch ===", "return true || message.epoch ==="],
  ],
  [
    "expiry before extension",
    /after it had ended|held it/,
    ["acp/leases", "loan !== null && now >= loan.deadline", "false"],
    ["acp/leases", "now >= hold.deadline", "false"],
    ["acp/leases", "Math.min(loan.deadline, loan.renewAt)", "loan.renewAt"],
  ],
  [
    "waiting for the lease after a probe",
    TWO_HOLDERS,
    ["acp/leases", "now >= branch.deadline", "now >= Math.min(branch.deadline, branch.probeAt)"],
  ],
  ["raising the fence on a reclaim", LOW_FENCE, ["acp/loans", "loan.fence = loan.lastFence;", ""]],
  ["the reclaim", /still waiting/, ["acp/leases", "reclaim(node, self, entry, branch);", ""]],
];

const inSessions = [
  [
    "a lease's drift margin",
    /after its controller's record/,
    ["acp/live/ledger", "afterDrift(until - heardAt, drift)", "until - heardAt"],
  ],
  ["the cap by the last write", /after the directory's record/, ["acp/live/ledger", " - sinceWriteMs", ""]],
  [
    "listing a member before its lease",
    /after the directory's record/,
    ["acp/live/ledger", "lessee.needs > ledger.confirmed ||", ""],
  ],
  ["passing on inherited leases", /after the directory's record/, ["membership/authority", "forMs > stoodMs", "false"]],
  [
    "recording a name before it is held",
    /the directory says that it cannot/,
    ["acp/live/gates", "!lease?.recorded ||", "true ||"],
  ],
  ["waiting for a predecessor's lessees", UNSAFE, ["acp/live/ledger", '?? "anything";', "?? null;"]],
  ["following a token's trail", UNSAFE, ["acp/live/roll-call", "next.trail.add(resource)", "void 0"]],
  [
    "dropping what an earlier roll call lent",
    UNSAFE,
    ["acp/live/member-lease", '!("epoch" in message) ||', 'message.type === "grant" || !("epoch" in message) ||'],
  ],
  [
    "ending holds with the lease",
    /after it had ended|held it/,
    ["acp/live/member-lease", "self.now < lapsesAt(lease, self)", "true"],
  ],
  [
    "raising the fence at a roll call",
    LOW_FENCE,
    ["acp/live/report", "Math.max(node.highWater, loan.lastFence)", "node.highWater"],
    WITHOUT_CLOCK,
  ],
  [
    "the wall clock in each token",
    /after a rival's/,
    WITHOUT_CLOCK,
    ["membership/authority", "config.wallMicros?.() ?? 0", "0"],
  ],
  ["telling a rival holder", /leases a name to both/, ["acp/live/roll-call", "refused.length > 0", "false"]],
  ["striking off the absent", /still waiting/, ["acp/live/ledger", "lessee.until > self.now", "true"]],
  [
    "the successor's start at the ceiling",
    LOW_FENCE,
    ["membership/authority", "record?.fenceCeiling ?? 0", "record?.fenceStart ?? 0"],
    ["membership/authority", "config.wallMicros?.() ?? 0", "0"],
    WITHOUT_CLOCK,
  ],
  [
    "the authority's drift margin",
    TWO_AUTHORITIES,
    ["membership/authority", "afterDrift(config.authorityMs, config.drift)", "config.authorityMs"],
  ],
  [
    "the successor's wait",
    TWO_AUTHORITIES,
    [
      "membership/authority",
      "replica.since + (record?.authorityMs ?? 0)",
      "replica.since + (record?.authorityMs ?? 0) / 2",
    ],
  ],
  [
    "the directory's compare-and-set",
    /both have authority|the directory's record/,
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
];

/** The faults without which a rule is seldom missed, so that the search can skip the seeds that lack them. */
const needs = {
  "ending holds with the lease": ({ pauses, partitions }) => pauses + partitions >= 4,
  "one visit a pass": (faults) => Object.keys(faults).length === 0,
  "the wall clock in each token": ({ lostWrites }) => lostWrites > 0,
  "telling a rival holder": ({ lostWrites }) => lostWrites > 0,
};

async function mutate(name, edits, entry) {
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
    entryPoints: [fileURLToPath(import.meta.resolve(entry))],
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
    plugins: [{ name: "mutant", setup: (bundler) => bundler.onLoad({ filter: /protocols/ }, edit) }],
  });
  assert.equal([...left], [], "the text to edit is no longer there");
  return import(pathToFileURL(outfile));
}

for (const [rule, expected, ...edits] of inSessions) {
  test(`without ${rule}, a seed fails and says how to repeat it`, async () => {
    const { soakSessions } = await mutate(rule, edits, "./scenarios.js");
    for (let seed = 0; seed < 1500; seed++) {
      if (needs[rule]?.(scenarioOf(seed).faults ?? {}) === false) continue;
      const [failure] = soakSessions(seed, 1).failures;
      if (!expected.test(failure ?? "")) continue;
      assert.match(failure, `SEED=${seed} npm run soak -- sessions 1`);
      return;
    }
    assert.unreachable("no seed caught it");
  });
}

for (const [rule, expected, ...edits] of onFixedTrees) {
  test(`without ${rule}, a fixed tree fails`, async () => {
    const { stormFixedTree } = await mutate(rule, edits, "./fixed-tree.js");
    for (let seed = 0; seed < 1500; seed++) {
      try {
        stormFixedTree(seed);
      } catch (error) {
        if (expected.test(error.message)) return;
      }
    }
    assert.unreachable("no seed caught it");
  });
}

test.run();
