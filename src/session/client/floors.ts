import { deserialize } from "node:v8";
import { EventEmitter } from "eventemitter3";
import { faithfulBytes } from "../../copying.js";
import { CoppiceError, checkInteger, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { checkCast } from "../../protocols/acp/checks.js";
import type { Audience, CastOptions, Poll, RequestKey } from "../../protocols/acp/inputs.js";
import { MAX_TIMER_MS } from "../clock.js";
import type {
  Admission,
  Floor,
  FloorEvents,
  FloorQueue,
  FloorRequestOptions,
  FloorState,
  Floors,
} from "../floor-types.js";
import { FLOOR, type FloorNews, resourceOf, type Terms } from "../messages.js";
import type { MemberInfo } from "../types.js";
import { parseRequest } from "./arguments.js";
import { Claim } from "./claim.js";
import type { Connection } from "./connection.js";
import { Line } from "./line.js";
import { durationOf, type Watches } from "./watches.js";

const MAX_NAME_LENGTH = 1024;
const MAX_VALUE_BYTES = 512 * 1024;

function checkName(what: string, name: unknown): string {
  if (typeof name !== "string") throw new TypeError(`the name of a ${what} must be a string`);
  if (name.length <= MAX_NAME_LENGTH) return name;
  throw new CoppiceError("LIMIT", `the name of a ${what} may have up to ${MAX_NAME_LENGTH} characters`);
}

function floorOf(name: string): string {
  return resourceOf(FLOOR, checkName("floor", name));
}

function groupOf(name: string): string {
  return `g:${checkName("group", name)}`;
}

function nameIn(prefixed: string): string {
  return prefixed.slice(2);
}

function idOf(member: unknown): number {
  return checkInteger("a member's id", member, 0);
}

function audienceOf(to: Audience): Audience {
  if (typeof to !== "object" || to === null) throw new TypeError("an audience is { group } or { member }");
  if ("member" in to) return { member: idOf(to.member) };
  const group = groupOf(to.group);
  if ("nearest" in to && to.nearest) return { group, nearest: true };
  return "under" in to && to.under !== undefined ? { group, under: idOf(to.under) } : { group };
}

function payloadOf(value: unknown, { maxPayload }: Connection): Uint8Array {
  const payload = faithfulBytes(value);
  if (payload.length <= Math.min(MAX_VALUE_BYTES, maxPayload)) return payload;
  const limit =
    maxPayload < MAX_VALUE_BYTES ? `the NATS server's max_payload is ${maxPayload}` : `the limit is ${MAX_VALUE_BYTES}`;
  throw new CoppiceError("LIMIT", `the value takes ${payload.length} bytes, and ${limit}`);
}

function termsOf({ priority, turnMs }: Terms): Terms {
  return {
    priority: priority === undefined ? undefined : checkInteger("priority", priority, 0, 255),
    turnMs: turnMs === undefined ? undefined : checkInteger("turnMs", turnMs, 1, MAX_TIMER_MS),
  };
}

function verdictOf(verdict: boolean | Poll): boolean | Poll {
  if (typeof verdict !== "object" || verdict === null) return Boolean(verdict);
  const needed = checkInteger("needed", verdict.needed, 1);
  return {
    group: groupOf(verdict.group),
    needed,
    withinMs: checkInteger("withinMs", verdict.withinMs, 1, MAX_TIMER_MS),
  };
}

export class FloorManager extends EventEmitter<FloorEvents> implements Floors {
  readonly #connection: Connection;
  readonly #watches: Watches;
  #moderator = false;
  #admit: Admission | undefined;

  constructor(connection: Connection, watches: Watches) {
    super();
    this.#connection = connection;
    this.#watches = watches;
    connection.onNews = (event, describe): void => this.#onNews(event, describe);
  }

  request<Result>(name: string, second: unknown, third?: unknown): Promise<Result> {
    try {
      const connection = this.#connection;
      const { options, mode, ifAvailable, signal, callback } = parseRequest<FloorRequestOptions>(second, third);
      checkKnown("a floor's request", options, ["mode", "ifAvailable", "signal", "priority", "turnMs"]);
      const line = new Line(connection, FLOOR, checkName("floor", name), undefined, termsOf(options));
      if (connection.ending) throw connection.ending;
      signal?.throwIfAborted();
      const command: Floor["command"] = (to, value): void => {
        if (mode === "shared") usage("only an exclusive holder can send commands");
        line.verify();
        if (!claim.live) throw new CoppiceError("LOCK_LOST", "the floor is no longer held");
        const key = { resource: line.resource, request: line.ticket };
        connection.input({ type: "command", ...key, to: audienceOf(to), payload: payloadOf(value, connection) });
      };
      const claim: Claim = new Claim(line, mode, ifAvailable, signal, (lock) =>
        callback(lock && Object.assign(lock, { command })),
      );
      return line.add(claim) as Promise<Result>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  setRole(given: Parameters<Floors["setRole"]>[0]): void {
    checkKnown("setRole", given, ["moderator", "listener", "priority", "turnMs", "admit"]);
    const { admit, ...role } = given;
    if (admit !== undefined && typeof admit !== "function") throw new TypeError("admit must be a function");
    const flags = { moderator: Boolean(role.moderator), listener: Boolean(role.listener), screened: Boolean(admit) };
    this.#connection.input({ type: "role", role: { ...flags, ...termsOf(role) } });
    this.#moderator = flags.moderator;
    this.#admit = admit ?? this.#admit;
  }

  deny(name: string, member: number): void {
    this.#moderate("deny").input({ type: "deny", resource: floorOf(name), member: idOf(member) });
  }

  revoke(name: string, member?: number): void {
    const holder = member === undefined ? undefined : idOf(member);
    this.#moderate("revoke").input({ type: "revoke", resource: floorOf(name), member: holder });
  }

  handOff(name: string, member: number): void {
    this.#moderate("hand off").input({ type: "hand-off", resource: floorOf(name), member: idOf(member) });
  }

  join(group: string): void {
    this.#connection.input({ type: "join", group: groupOf(group) });
  }

  quit(group: string): void {
    this.#connection.input({ type: "quit", group: groupOf(group) });
  }

  send(to: Audience, value: unknown, options: CastOptions = {}): void {
    checkKnown("send", options, ["ordered", "ttl"]);
    const cast = { to: audienceOf(to), ordered: Boolean(options.ordered), ttl: options.ttl };
    checkCast(cast.to, cast);
    this.#connection.input({ type: "cast", ...cast, payload: payloadOf(value, this.#connection) });
  }

  async query(name: string): Promise<FloorState> {
    return this.#connection.query(floorOf(name));
  }

  watch(name: string, listener: (queue: FloorQueue) => void): () => void {
    if (typeof listener !== "function") throw new TypeError("the listener must be a function");
    return this.#watches.add(floorOf(name), listener);
  }

  #moderate(action: string): Connection {
    if (this.#moderator) return this.#connection;
    throw new CoppiceError("DENIED", `only a moderator may ${action}: call setRole({ moderator: true }) first`);
  }

  /** A hook that throws fails the request with its error. */
  async #decide({ resource, request, mode, turnMs }: FloorNews & { type: "admission" }): Promise<void> {
    const connection = this.#connection;
    try {
      const verdict = verdictOf(
        (await this.#admit?.({ name: nameIn(resource), mode, ...durationOf(turnMs) })) ?? false,
      );
      connection.input({ type: "decide", resource, request, verdict });
    } catch (error) {
      connection.lines.get(request)?.drain(error as Error, false);
    }
  }

  #vote({ resource, request }: RequestKey, member: number, inFavour: boolean): void {
    this.#connection.input({ type: "vote", resource, request, member, inFavour: Boolean(inFavour) });
  }

  #onNews(event: Exclude<FloorNews, { type: "answer" }>, describe: (id: number) => MemberInfo): void {
    if (event.type === "update") this.#watches.onUpdate(event, describe);
    else if (event.type === "admission") this.#decide(event);
    else if (event.type === "missed") this.emit("missed");
    else if (event.type === "cast") {
      const group = event.group && nameIn(event.group);
      this.emit("message", { from: describe(event.from), group, value: deserialize(event.payload) });
    } else if (event.type === "command") {
      const { resource, from, fence, sequence, payload } = event;
      this.emit("command", {
        name: nameIn(resource),
        from: describe(from),
        fence,
        sequence,
        value: deserialize(payload),
      });
    } else if (event.type === "ballot") {
      const vote = (inFavour: boolean): void => this.#vote(event, event.member, inFavour);
      this.emit("ballot", { name: nameIn(event.resource), from: describe(event.member), vote });
    } else {
      this.emit("controller", { name: nameIn(event.resource), member: describe(event.member) });
    }
  }
}
