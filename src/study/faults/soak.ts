import { scenarioOf } from "./scenario.js";
import { simulateSession } from "./simulate.js";

export interface SoakResult {
  readonly grants: number;
  /** In how many runs each fault struck, or each rare path was taken. */
  readonly happened: Readonly<Record<string, number>>;
  /** Each with the command that repeats it. */
  readonly failures: readonly string[];
}

/** Simulates a session for each seed in a range. */
export function soakSessions(firstSeed: number, count: number): SoakResult {
  const happened: Record<string, number> = {};
  const failures: string[] = [];
  let grants = 0;
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const outcome = simulateSession(scenarioOf(seed));
    grants += outcome.grants;
    for (const happening of Object.keys(outcome.happened)) happened[happening] = (happened[happening] ?? 0) + 1;
    if (outcome.violation) failures.push(`${outcome.violation}\n  repeat it: SEED=${seed} npm run soak -- sessions 1`);
  }
  return { grants, happened, failures };
}
