// Groups and watchers are soft state. Whatever the faults did to it, it must be right again once they have stopped.
import type { AcpEvent } from "../../protocols/acp/events.js";
import type { SimulatedSession } from "./session.js";

const GROUP = "listeners";

export class Listeners {
  /** For each member that listens: how many casts it got, and how many requests its last update showed. */
  private readonly heard = new Map<number, { casts: number; claims: number }>();

  constructor(private readonly session: SimulatedSession) {}

  start(member: number, resource: string): void {
    this.heard.set(member, { casts: 0, claims: 0 });
    this.session.network.input(member, { type: "join", group: GROUP });
    this.session.network.input(member, { type: "watch", resource });
  }

  onEvent(event: AcpEvent, member: number): void {
    const heard = this.heard.get(member);
    if (heard && event.type === "cast") heard.casts++;
    if (heard && event.type === "update") heard.claims = event.held.length + event.pending.length;
  }

  cast(): void {
    for (const heard of this.heard.values()) heard.casts = 0;
    this.session.give(this.session.anyMember(), { type: "cast", to: { group: GROUP }, payload: new Uint8Array(0) });
  }

  /** Whether each listener got the cast once, and sees a resource that nobody holds or wants. */
  areInformed(): boolean {
    return this.session.members.every((member) => {
      const heard = this.heard.get(member);
      return heard === undefined || (heard.casts === 1 && heard.claims === 0);
    });
  }
}
