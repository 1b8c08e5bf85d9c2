// Once the directory has lost writes, two controllers may live at once for a while, and only fences protect. What must
// still hold: a token's fences lie above those given out before it was made, and no controller leases to two rivals.
import type { GrantEvent } from "../../protocols/acp/events.js";
import { SELF } from "../../protocols/acp/state.js";
import { violation } from "./invariants.js";
import type { SimulatedSession } from "./session.js";

interface Held {
  readonly member: number;
  readonly grant?: GrantEvent;
}

/** Ranges that were written off put fences ahead of the clock, by a microsecond for each fence. */
const LEAD_MS = 100;

export class RivalChecker {
  /** The highest fence of each resource, each time that it rose. */
  private readonly highest = new Map<string, { time: number; fence: number }[]>();
  /** When each token was first seen at its controller. */
  private readonly made = new Map<string, number>();

  constructor(private readonly session: SimulatedSession) {}

  /** Call it after each step of a member. */
  noteTokens(id: number): void {
    const { network } = this.session;
    const { entries, ledger } = network.stateOf(id).floor;
    for (const { resource, loan } of ledger ? entries.values() : []) {
      const token = `${loan?.round} ${resource}`;
      if (loan?.lender === SELF && !this.made.has(token)) this.made.set(token, network.now);
    }
  }

  onGrant(id: number, { resource, fence, mode }: GrantEvent): void {
    const { network } = this.session;
    this.noteTokens(id);
    const made = this.made.get(`${network.stateOf(id).floor.entries.get(resource)?.loan?.round} ${resource}`);
    const history = this.highest.get(resource) ?? [];
    const before = history.findLast(({ time }): boolean => time < (made ?? 0) - LEAD_MS)?.fence ?? 0;
    if (fence < before || (fence === before && mode === "exclusive"))
      throw violation(this.session, `member ${id} got the fence ${fence}, after a rival's ${before}`);
    if (fence > (history.at(-1)?.fence ?? 0)) history.push({ time: network.now, fence });
    this.highest.set(resource, history);
  }

  /** A member that has a lease from a controller has been told of every hold that this controller does not accept. */
  onLease(id: number, turns: readonly Held[]): void {
    const { network } = this.session;
    const rollOf = (member: number): number | undefined => {
      const { lease } = network.stateOf(member).floor;
      return lease?.booked && lease.deadline > network.clockOf(member) ? lease.roll : undefined;
    };
    const held = turns.filter(({ member, grant }): boolean => grant !== undefined && rollOf(member) === rollOf(id));
    for (const own of held.filter(({ member }): boolean => member === id && rollOf(id) !== undefined)) {
      const conflicts = ({ grant }: Held): boolean =>
        grant?.resource === own.grant?.resource && (grant?.mode === "exclusive" || own.grant?.mode === "exclusive");
      const rival = held.find((other): boolean => other !== own && conflicts(other));
      if (rival) throw violation(this.session, `one controller leases a name to both ${id} and ${rival.member}`);
    }
  }
}
