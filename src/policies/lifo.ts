import { definePolicy, type Policy } from "../model/policy.js";

/** The node that became enabled last moves first. */
export const lifo: Policy = definePolicy({
  name: "lifo",
  scope: "shard",
  renumbered: true,
  create: ({ candidates }) => ({ pick: () => candidates.newest }),
});
