import { CoppiceError } from "../../errors.js";
import { quoted } from "../../graph/names.js";
import type { FloorMode } from "../../protocols/acp/inputs.js";
import { Overtaking } from "./overtaking.js";

export interface CheckerOptions {
  /** The most grants to any one node while another's registered request waits. Default: no bound. */
  readonly overtakingBound?: number;
  nameOf?(node: number): string;
}

export interface GrantTerms {
  readonly fence: number;
  /** Default: exclusive. */
  readonly mode?: FloorMode;
  /** When the hold lapses unless it is extended. Default: never. */
  readonly until?: number;
}

interface Ticket {
  readonly node: number;
  readonly resource: string;
  readonly request: number;
  readonly askedAt: number;
  waiting: boolean;
  exclusive: boolean;
  until: number;
}

class Floor {
  holders: Ticket[] = [];
  highestFence = Number.NEGATIVE_INFINITY;
  highestExclusiveFence = Number.NEGATIVE_INFINITY;
  readonly sinceAsked = new Overtaking();
  readonly sinceRegistered = new Overtaking();
}

/**
 * Watches floor control from outside, by one clock, and throws a VIOLATION when exclusion, one grant for each request,
 * rising fences or the overtaking bound fails.
 */
export class FloorChecker {
  /** How many requests have been neither granted nor ended. */
  waiting = 0;
  private readonly floors = new Map<string, Floor>();
  /** Open requests, by node. */
  private readonly tickets = new Map<number, Ticket[]>();
  private readonly bound: number;
  private readonly nameOf: (node: number) => string;

  constructor({ overtakingBound = Number.POSITIVE_INFINITY, nameOf = String }: CheckerOptions = {}) {
    this.bound = overtakingBound;
    this.nameOf = nameOf;
  }

  /** The most grants to any one node between another's request and its grant. */
  get worstOvertaking(): number {
    return [...this.floors.values()].reduce((worst, floor) => Math.max(worst, floor.sinceAsked.worst), 0);
  }

  /** The same, from when the request was registered. It is measured only when there is a bound. */
  get worstRegisteredOvertaking(): number {
    return [...this.floors.values()].reduce((worst, floor) => Math.max(worst, floor.sinceRegistered.worst), 0);
  }

  /** `registeredAt` is a time by which the request must have reached every node that has to know of it. */
  request(node: number, resource: string, request: number, time: number, registeredAt: number = time): void {
    const ticket = { node, resource, request, askedAt: time, waiting: true, exclusive: true, until: 0 };
    const own = this.tickets.get(node);
    if (own) own.push(ticket);
    else this.tickets.set(node, [ticket]);
    this.waiting++;
    const floor = this.floors.get(resource) ?? new Floor();
    this.floors.set(resource, floor);
    floor.sinceAsked.wait(ticket, time);
    if (Number.isFinite(this.bound)) floor.sinceRegistered.wait(ticket, registeredAt);
  }

  /** Returns how long the request waited. */
  grant(node: number, resource: string, request: number, time: number, terms: GrantTerms): number {
    const { fence, mode, until = Number.POSITIVE_INFINITY } = terms;
    const ticket = this.find(node, resource, request);
    const floor = this.floors.get(resource);
    if (!floor || !ticket?.waiting) this.fail(node, resource, time, `but its request ${request} was not waiting`);
    const exclusive = mode !== "shared";
    if (floor.holders.length > 0) floor.holders = floor.holders.filter((holder) => holder.until > time);
    const rival = floor.holders.find((holder) => exclusive || holder.exclusive);
    if (rival && until > time) this.fail(node, resource, time, `while node ${this.nameOf(rival.node)} held it`);
    if (!Number.isSafeInteger(fence) || fence <= (exclusive ? floor.highestFence : floor.highestExclusiveFence)) {
      this.fail(node, resource, time, `with the fence ${fence}, after ${floor.highestFence}`);
    }
    floor.highestFence = Math.max(floor.highestFence, fence);
    if (exclusive) floor.highestExclusiveFence = fence;
    ticket.waiting = false;
    ticket.exclusive = exclusive;
    ticket.until = until;
    floor.holders.push(ticket);
    this.waiting--;

    floor.sinceAsked.grant(node, time);
    const overtaken = floor.sinceRegistered.grant(node, time);
    if (overtaken && floor.sinceRegistered.worst > this.bound) {
      const count = `${floor.sinceRegistered.worst} times while node ${this.nameOf(overtaken.node)} waited`;
      this.fail(node, resource, time, `${count}, and the bound is ${this.bound}`);
    }
    return time - ticket.askedAt;
  }

  extend(node: number, resource: string, request: number, until: number): void {
    const ticket = this.find(node, resource, request);
    if (ticket && this.floors.get(resource)?.holders.includes(ticket)) {
      ticket.until = until;
      return;
    }
    const hold = `node ${this.nameOf(node)}'s hold on ${quoted(resource)}`;
    throw new CoppiceError("VIOLATION", `${hold} was extended after it had ended`);
  }

  /** A release, or any other end of a request or a hold. */
  end(node: number, resource: string, request: number): void {
    const ticket = this.find(node, resource, request);
    if (!ticket) return;
    if (ticket.waiting) this.waiting--;
    ticket.waiting = false;
    remove(this.tickets.get(node), ticket);
    remove(this.floors.get(resource)?.holders, ticket);
  }

  crash(node: number): void {
    for (const { resource, request } of [...(this.tickets.get(node) ?? [])]) this.end(node, resource, request);
  }

  private find(node: number, resource: string, request: number): Ticket | undefined {
    return this.tickets.get(node)?.find((ticket) => ticket.request === request && ticket.resource === resource);
  }

  private fail(node: number, resource: string, time: number, problem: string): never {
    const grant = `node ${this.nameOf(node)} was granted ${quoted(resource)}`;
    throw new CoppiceError("VIOLATION", `at ${time} ms, ${grant} ${problem}`);
  }
}

function remove(tickets: Ticket[] = [], ticket: Ticket): void {
  const at = tickets.indexOf(ticket);
  if (at < 0) return;
  tickets[at] = tickets[tickets.length - 1];
  tickets.pop();
}
