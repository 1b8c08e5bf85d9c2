// Every interleaving of the shared-memory lock words, in cases too large for the test suite.
import { hung, run, thief, write } from "../session/lock-words.js";

const scenarios = {
  "a thread that dies at any step, with another waiting": { one: [write], other: [write], dies: true },
  "two writers, with timers that fire at any moment": { one: [write], other: [write], hasty: true },
  "a theft, with timers that fire at any moment": { one: [hung], other: [thief], hasty: true },
  "a theft from a thread that is leaving": { one: [write], other: [thief] },
};

export default function soak() {
  for (const [title, scenario] of Object.entries(scenarios)) console.log(`${title}: ${run(scenario)} states`);
}
