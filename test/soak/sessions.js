// Live sessions under seeded faults. SEED gives the first seed.
import { soakSessions } from "../faults/scenarios.js";

const BATCH = 5000;

export default function soak(count = 100_000) {
  const first = Number(process.env.SEED ?? 0);
  const happened = {};
  const sum = { grants: 0, failures: 0 };
  for (let done = 0; done < count; done += BATCH) {
    const seeds = Math.min(BATCH, count - done);
    const batch = soakSessions(first + done, seeds);
    for (const failure of batch.failures) console.log(failure);
    for (const [what, runs] of Object.entries(batch.happened)) happened[what] = (happened[what] ?? 0) + runs;
    sum.grants += batch.grants;
    sum.failures += batch.failures.length;
    console.log(`sessions: ${done + seeds} of ${count} seeds, ${sum.grants} grants, ${sum.failures} failures`);
  }
  console.log("Runs in which each thing happened:");
  for (const what of Object.keys(happened).sort()) console.log(`  ${String(happened[what]).padStart(7)}  ${what}`);
  if (sum.failures > 0) process.exitCode = 1;
}
