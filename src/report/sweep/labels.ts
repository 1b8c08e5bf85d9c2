import type { Conditions, SweepSummary } from "../../study/sweep/summary.js";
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
  return kind === "floor" ? "algorithm" : "policy";
}

export type Labeller = (graph: string, conditions: Pick<Conditions, "params" | "init" | "load">) => string;

function settingsOf({ params, init, load }: Pick<Conditions, "params" | "init" | "load">): string[] {
  const settings = Object.entries(params).map(([name, value]) => `${name}=${value}`);
  return [...settings, ...(init ? [`${init} start`] : []), ...(load ? [`load ${load}`] : [])];
}

/** The settings that every scenario has. */
export function sharedSettings({ scenarios }: SweepSummary): string[] {
  return scenarios.map(settingsOf).reduce((common, settings) => common.filter((setting) => settings.includes(setting)));
}

/** The options that change what the figures mean, in the command line's words. */
export function optionsOf({ settings }: SweepSummary): string[] {
  const { format, constants = {}, holdMs, ...rest } = settings;
  const flags = Object.entries({ ...rest, hold: holdMs }).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    return value === undefined ? [] : value === true ? flag : `${flag} ${value}`;
  });
  return [...flags, ...Object.entries(constants).map(([name, attribute]) => `--constant ${name}=${attribute}`)];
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
