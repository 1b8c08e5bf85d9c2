import type { DeliveryPolicy } from "../../model/delivery-policy.js";
import { impurityOf, type Policy, REPEATABLE_POLICY } from "../../model/policy.js";
import { type Guard, guardOf, purely } from "../../model/purity.js";
import { firstDeferred, kindOf } from "../../model/slip.js";
import type { ChosenPolicy } from "../definitions.js";
import { policyFault } from "./policy-context.js";

const EXACT_HOOKS = ["enabled", "disabled", "waiting", "moved", "choose", "pick"];
const LAZY_HOOKS = ["woke", "choose", "pick"];
const DELIVERY_HOOKS = ["added", "pick"];
const LIKE_A_HOOK = /^(on|handle)[A-Z_]|enabl|disabl|wait|^mov|^cho[a-z]*$|^w[ao]k/;

/** The functions of an object, its own first, and then those of its class and each class above that. */
function methodsOf(scheduler: object): Map<string, unknown>[] {
  const levels: Map<string, unknown>[] = [];
  for (let level = scheduler; level && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(level));
    levels.push(new Map(members.flatMap(([name, { value }]) => (typeof value === "function" ? [[name, value]] : []))));
  }
  return levels;
}

/**
 * A scheduler may have helpers, so a misspelt hook is told from one by the fact that no code mentions it. A base class
 * may well have methods to spare, and is searched only for names that are like a hook's.
 */
function uncalled(
  levels: readonly Map<string, unknown>[],
  hooks: readonly string[],
  create: unknown,
): string | undefined {
  const methods = levels.flatMap((level, depth) => Array.from(level, ([name, code]) => ({ name, code, depth })));
  const whole = [create, ...methods.map(({ code }) => code)].join("\n");
  const isMentioned = (name: string): boolean => {
    const word = name.replace(/\W/g, (sign) => `\\${sign}`);
    if (new RegExp(`\\b(this|self|scheduler)\\??\\.${word}\\b(?!\\s*=[^=])`).test(whole)) return true;
    const others = methods.filter((other) => other.name !== name && other.name !== "constructor");
    return !LIKE_A_HOOK.test(name) && others.some(({ code }) => new RegExp(`\\b${word}\\b`).test(String(code)));
  };
  return methods.find(({ name, code, depth }) => {
    if (hooks.includes(name) || /^(constructor$|_)/.test(name) || String(code).includes("[native code]")) return false;
    return (depth < 2 || LIKE_A_HOOK.test(name)) && !isMentioned(name);
  })?.name;
}

function problemOf(scheduler: Record<string, unknown>, policy: Policy | DeliveryPolicy): string | undefined {
  if (typeof scheduler !== "object" || scheduler === null || scheduler instanceof Promise)
    return `got ${kindOf(scheduler)} from create, which must return an object with its hooks`;
  const hooks = policy.scope === "delivery" ? DELIVERY_HOOKS : policy.lazy ? LAZY_HOOKS : EXACT_HOOKS;
  const levels = methodsOf(scheduler);
  const impurity = impurityOf(levels.flatMap((level) => [...level.values()]));
  if (impurity) return `is not pure: ${impurity}`;
  const stray = uncalled(levels, hooks, "create" in policy && policy.create);
  if (stray) {
    const known = `${hooks.slice(0, -1).join(", ")} and pick`;
    return `has ${stray}, but its hooks are ${known}, and nothing else calls it (a helper's name may start with _)`;
  }
  const missing = (hooks === LAZY_HOOKS ? ["woke", "pick"] : ["pick"]).find(
    (hook) => typeof scheduler[hook] !== "function",
  );
  if (missing) return `has no ${missing} function`;
  const deferred = firstDeferred(Object.fromEntries(hooks.map((hook) => [hook, scheduler[hook]])));
  return deferred && `has a hook that is too late: ${deferred}`;
}

/** The members with which each policy's schedulers have passed, since a sweep makes one for each trial. */
const passed = new WeakMap<object, string>();

/** How many of a policy's calls in this thread have been watched. */
const watchedCalls = new WeakMap<object, number>();
const WATCHED_CALLS = 32;

export function isWatched({ definition }: ChosenPolicy<object>): boolean {
  return (watchedCalls.get(definition) ?? 0) < WATCHED_CALLS;
}

/** A policy's text does not show what its helpers call, so its first calls are watched for chance and the time. */
export function watched<Answer>(policy: ChosenPolicy<Policy | DeliveryPolicy>, call: () => Answer): Answer {
  if (!isWatched(policy)) return call();
  const { definition } = policy;
  const answer = purely(call, `in the policy ${definition.name}, ${REPEATABLE_POLICY}`);
  watchedCalls.set(definition, (watchedCalls.get(definition) ?? 0) + 1);
  return answer;
}

/** For all the calls after those. Engines read the monotonic clock themselves, so that is let through. */
export const repeatably: Guard = guardOf(`in a policy, ${REPEATABLE_POLICY}; in a move, draw with node.random`);

/** Returns what a policy's `create` gives, unless it has a hook that would never be called. */
export function checkHooks<Scheduler extends object>(
  policy: ChosenPolicy<Policy | DeliveryPolicy>,
  create: () => Scheduler,
): Scheduler {
  const scheduler = watched(policy, create);
  const members = `${scheduler?.constructor?.name} ${Object.keys(scheduler ?? {})}`;
  if (passed.get(policy.definition) === members) return scheduler;
  const problem = problemOf(scheduler as Record<string, unknown>, policy.definition);
  if (problem) throw policyFault(policy, 1, problem);
  passed.set(policy.definition, members);
  return scheduler;
}
