import { CoppiceError } from "../../errors.js";
import { type Ending, FLOOR, LOCK } from "../messages.js";

const SHOWN_LENGTH = 80;

function describe(resource: string, name: string): string {
  const kind = resource[0] === LOCK ? "the lock" : resource[0] === FLOOR ? "the floor" : "leadership of";
  return `${kind} ${JSON.stringify(name.length > SHOWN_LENGTH ? `${name.slice(0, SHOWN_LENGTH)}…` : name)}`;
}

const losses: Partial<Record<Ending, string>> = {
  paused: "its lease ran out while this process was paused, or too busy to renew it",
  disconnected: "its lease ran out while NATS was out of reach",
  unanswered: "its lease ran out, because no controller renewed it though NATS was in reach",
  superseded: "NATS lost writes, and a controller that does not know of this hold has taken over",
  expired: "it was revoked, and not released within a lease",
  moderator: "a moderator revoked it",
  turn: "its turn ran out",
  left: "its member left the session",
};

const denials: Partial<Record<Ending, string>> = {
  moderator: "a moderator denied it",
  admission: "it was not admitted",
  role: "a listener may not ask for a floor",
  limit: "too many names or requests are in use, or the session has run out of fences",
  lease: "leases run out on their way to this member: raise leaseMs",
  left: "its member left the session",
};

export function lossError(resource: string, name: string, reason: Ending): Error {
  if (reason === "stolen") return new DOMException(`${describe(resource, name)} was stolen`, "AbortError");
  const message = `${describe(resource, name)} was lost before its release: ${losses[reason]}`;
  return Object.assign(new CoppiceError("LOCK_LOST", message), { reason });
}

export function denialError(resource: string, name: string, reason: Ending): Error {
  const message = `the request for ${describe(resource, name)} was refused: ${denials[reason]}`;
  return new CoppiceError(reason === "limit" ? "LIMIT" : "DENIED", message);
}
