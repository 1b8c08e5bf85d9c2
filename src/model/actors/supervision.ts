import { strayKey } from "../../known-options.js";

/** Restarts an actor that throws, ever more slowly, until it has thrown too often. */
export interface RestartPolicy {
  /** How many restarts it may have within `withinMs`. Default: 10. */
  readonly maxRestarts?: number;
  /** Default: 60,000. */
  readonly withinMs?: number;
  /** The first of those restarts is at once, the second waits this long, and each one after it twice as long. Default: 10. */
  readonly backoffMs?: number;
  /** Default: 5,000. */
  readonly maxBackoffMs?: number;
  /** What one more throw does: it fails the run, or stops the actor. Default: "fail". */
  readonly exhausted?: "fail" | "stop";
}

/** What becomes of an actor that throws: the whole run fails, it stays stopped, or it starts afresh. */
export type Supervision = "fail" | "stop" | "restart" | RestartPolicy;

const DEFAULTS = { maxRestarts: 10, withinMs: 60_000, backoffMs: 10, maxBackoffMs: 5000, exhausted: "fail" } as const;

export function restartPolicyOf(supervision: Supervision): Required<RestartPolicy> {
  if (supervision === "restart") return DEFAULTS;
  if (typeof supervision === "string") return { ...DEFAULTS, maxRestarts: 0, exhausted: supervision };
  return { ...DEFAULTS, ...Object.fromEntries(Object.entries(supervision).filter(([, value]) => value !== undefined)) };
}

export function supervisionProblem(supervision: Supervision): string | undefined {
  const keys = Object.keys(DEFAULTS);
  if (typeof supervision !== "object" || supervision === null) {
    if (["fail", "stop", "restart"].includes(supervision)) return undefined;
    return `supervision must be fail, stop or restart, or an object with ${keys.join(", ")}, not ${supervision}`;
  }
  const stray = strayKey(supervision, keys.join(" "));
  if (stray) return `supervision has no setting ${stray}; its settings are ${keys.join(", ")}`;
  const { exhausted, ...amounts } = restartPolicyOf(supervision);
  if (exhausted !== "fail" && exhausted !== "stop") return `exhausted must be fail or stop, not ${exhausted}`;
  const wrong = Object.entries(amounts).find(([, amount]) => !(typeof amount === "number" && amount >= 0));
  return wrong && `${wrong[0]} must be a number of at least 0, not ${wrong[1]}`;
}
