// Exact measures: Herman's ring of 17 against the limits set for it, and the election's worst case in rounds.
import { verify } from "coppice";
import { compare, target } from "./support/compare.js";
import { peakBytesOf } from "./verify/memory.js";

/** As the QComp benchmark set lists it. */
const PUBLISHED = 42.35294;
const ring = { protocol: "herman", graph: "ring:17", measure: "expected-steps" } as const;
const once = { unit: "states", repeats: 1, warmups: 0 };

const { coppice } = await compare(
  "Expected steps of Herman's ring of 17",
  {
    async coppice() {
      const { states, expectedSteps } = await verify(ring);
      if (!(Math.abs(Number(expectedSteps) - PUBLISHED) < 1e-5)) throw new Error(`it gave ${expectedSteps}`);
      return { work: states };
    },
  },
  once,
);
target("seconds", coppice.seconds, "under", 30);
target("gigabytes", peakBytesOf("verify", ring) / 1e9, "under", 1);

const path = { protocol: "election", graph: "path:7", measure: "rounds" } as const;
await compare(
  "Worst rounds of the election on path:7",
  { coppice: async () => ({ work: (await verify(path)).states }) },
  once,
);
