import { definePolicy, type Policy } from "../model/policy.js";

const params = { p: { default: 0.5, min: 0, max: 1, real: true } };

/** A random non-empty set of enabled nodes, no two of them adjacent. */
export const independent: Policy = definePolicy({
  name: "independent",
  scope: "node",
  params,
  probability: ({ p }) => p,
  yields: "to-drawn",
});

/** Such a set, to which no enabled node can be added. */
export const maximal: Policy = definePolicy({
  name: "maximal",
  scope: "node",
  probability: () => 1,
  yields: "to-moving",
});

/** A random non-empty set of enabled nodes. */
export const distributed: Policy = definePolicy({
  name: "distributed",
  scope: "node",
  params,
  probability: ({ p }) => p,
  yields: "never",
});

/** Every enabled node. */
export const synchronous: Policy = definePolicy({
  name: "synchronous",
  scope: "node",
  probability: () => 1,
  yields: "never",
});
