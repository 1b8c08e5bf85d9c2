import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { scratch } from "./cli.js";

const preload = fileURLToPath(new URL("../fixtures/suspendable.cjs", import.meta.url));
let count = 0;

/** Start a process with `env`. `suspend` then stops it and its monotonic clocks, once, while `meanwhile` runs. */
export function suspendable() {
  const file = scratch(`slept ${count++}`, "0");
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}`, SLEEP_FILE: file },
    async suspend(signal, meanwhile) {
      signal("SIGSTOP");
      await new Promise((resolve) => setTimeout(resolve, 20));
      const since = performance.now();
      await meanwhile();
      writeFileSync(file, String(performance.now() - since));
      signal("SIGCONT");
    },
  };
}
