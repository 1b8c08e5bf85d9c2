import { axesOf, KINDS } from "../../study/sweep/kinds.js";
import { flagsOf } from "../../study/sweep/repeat.js";
import type { Series, SweepSummary } from "../../study/sweep/summary.js";
import { numeral } from "../html.js";

const METRIC_TITLES = new Map([
  ["messagesPerGrant", "messages per grant"],
  ["controllerMessagesPerGrant", "controller messages per grant"],
  ["waitMs.mean", "mean wait (ms)"],
  ["waitMs.p99", "99th percentile of wait (ms)"],
  ["worstOvertaking", "worst overtaking"],
]);

export function metricTitle(metric: string): string {
  return METRIC_TITLES.get(metric) ?? metric;
}

export function contenderNoun({ kind }: SweepSummary): string {
  return KINDS[kind].contender;
}

export type Labeller = (graph: string, conditions: Series) => string;

function settingsOf(conditions: Series): string[] {
  const params = Object.entries(conditions.params).map(([name, value]) => `${name}=${value}`);
  const axes = Object.entries(axesOf(conditions));
  return [...params, ...axes.map(([name, value]) => (name === "init" ? `${value} start` : `${name} ${value}`))];
}

/** The settings that every scenario has. */
export function sharedSettings({ scenarios }: SweepSummary): string[] {
  return scenarios.map(settingsOf).reduce((common, settings) => common.filter((setting) => settings.includes(setting)));
}

/** The options that change what the figures mean, in the command line's words. */
export function optionsOf({ settings }: SweepSummary): string[] {
  return flagsOf({ ...settings, format: undefined }).map((words) => words.join(" "));
}

/** Labels give only what differs between scenarios. The page says the rest once, at its top. */
export function labellerOf(summary: SweepSummary): Labeller {
  const shared = sharedSettings(summary);
  return (graph, conditions) =>
    [graph, ...settingsOf(conditions).filter((setting) => !shared.includes(setting))].join(", ");
}

/** At most `limit` items, evenly spread so that every part of the grid shows, and a sentence if any were left out. */
export function capped<Item>(
  items: readonly Item[],
  limit: number,
  where: string = "summary.csv",
): [readonly Item[], string] {
  if (items.length <= limit) return [items, ""];
  const kept = Array.from({ length: limit }, (_, at) => items[Math.round((at * (items.length - 1)) / (limit - 1))]);
  return [kept, ` ${numeral(limit)} of ${numeral(items.length)} are shown; ${where} has the figures for all.`];
}

export function groupedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}
