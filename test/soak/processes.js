// Real processes on real servers, through each event of test/processes/scenarios.js. SCENARIO narrows them by name.
import { scenarios } from "../processes/scenarios.js";
import { play } from "../processes/stage.js";

const SHOWN = 5;

export default async function soak(rounds = 1) {
  const wanted = new RegExp(process.env.SCENARIO ?? "");
  const names = Object.keys(scenarios).filter((name) => wanted.test(name));
  if (names.length === 0) throw new Error(`The scenarios are: ${Object.keys(scenarios).join(", ")}`);
  for (let round = 0; round < rounds; round++) {
    for (const name of names) {
      const { violations, waits, grants, losses, notes, folder } = await play(scenarios[name]);
      console.log(`${violations.length > 0 ? "FAIL" : "ok  "} ${name}: ${grants} grants, ${losses} lost`);
      const worst = new Map(
        waits.toSorted((one, other) => one.waitedMs - other.waitedMs).map((wait) => [wait.what, wait]),
      );
      for (const { what, waitedMs } of worst.values()) console.log(`       ${what}: ${waitedMs} ms`);
      for (const line of [...notes, ...violations.slice(0, SHOWN)]) console.log(`       ${line}`);
      if (violations.length === 0) continue;
      console.log(`       ${violations.length} violations in ${folder}; SCENARIO=${name} npm run soak -- processes`);
      process.exitCode = 1;
    }
  }
}
