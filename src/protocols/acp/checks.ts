// Inputs come from applications, and a mistake in one must not pass for another input.
import { checkInteger, usage } from "../../errors.js";
import type { Audience, CastOptions, RequestInput, Role } from "./inputs.js";
import { type Entry, isReserved, type Self } from "./state.js";

const MAX_PRIORITY = 255;

export function checkName(name: string): string {
  if (typeof name === "string" && !isReserved(name)) return name;
  return usage(`a name must be a string that does not begin with "-", not ${JSON.stringify(name)}`);
}

export function checkTerms({ priority, turnMs }: Role | RequestInput): void {
  if (priority !== undefined) checkInteger("priority", priority, 0, MAX_PRIORITY);
  if (turnMs !== undefined && !(turnMs > 0)) usage(`turnMs must be more than 0, not ${turnMs}`);
}

export function checkRequest(self: Self, entry: Entry | undefined, input: RequestInput): void {
  const { mode = "exclusive", request } = input;
  checkTerms(input);
  if (!Number.isSafeInteger(request)) usage(`a request's number must be an integer, not ${request}`);
  if (mode !== "exclusive" && mode !== "shared") usage(`mode must be "exclusive" or "shared", not "${mode}"`);
  if (input.parked && self.config.parkMs === null) usage("a parked request needs parkMs, or it is never recalled");
  if (entry === undefined || request > entry.highestRequest) return;
  if ([...entry.holds, ...entry.queue].some((claim): boolean => claim.request === request)) {
    usage(`request ${request} for ${JSON.stringify(input.resource)} is still open`);
  }
}

export function checkCast(to: Audience, { ordered, ttl }: CastOptions): void {
  checkAudience(to);
  if (ttl !== undefined) checkInteger("ttl", ttl, 0);
  if (ordered && ("member" in to || "nearest" in to || to.under !== undefined || ttl !== undefined)) {
    usage("an ordered cast goes to a whole group, so it takes { group } alone, and no ttl");
  }
}

export function checkAudience(to: Audience): Audience {
  if (typeof to === "object" && to !== null && ("member" in to || "group" in to)) return to;
  return usage(`an audience is { member } or { group }, not ${JSON.stringify(to)}`);
}
