// Members of a simulated session cast to each other all through its faults, and what each got is then checked.
import { contains, hopsBetween, isUnder } from "#internal/protocols/acp/labels";
import { Random } from "#internal/random";
import { simulateSession } from "#internal/study/faults/simulate";
import { scenarioOf } from "./scenarios.js";

const GROUPS = ["all", "odd"];
const groupsOf = (id) => GROUPS.slice(0, 1 + (id % 2));

class Chatter {
  /** By number. */
  casts = [];
  /** By member: the numbers of the casts that it got, in order, and when it joined its groups. */
  heard = new Map();
  since = new Map();
  missed = new Set();
  returned = new Set();
  leavers = new Set();

  constructor(seed) {
    this.random = new Random(seed, "casts");
  }

  onEvent(event, id, session) {
    this.session = session;
    if (event.type === "missed") this.missed.add(id);
    if (event.type === "left") this.leavers.add(id);
    if (event.type === "cast" && event.payload.length > 0) this.heard.get(id).push(Number(event.payload));
    if (event.type === "bound" && this.heard.has(id)) this.returned.add(id);
    if (event.type !== "bound" || this.heard.has(id)) return;
    this.heard.set(id, []);
    session.later(id, 0, () => {
      for (const group of groupsOf(id)) session.give(id, { type: "join", group });
      this.since.set(id, session.network.now);
      this.talk(id, 60);
    });
  }

  talk(sender, left) {
    const { session, random } = this;
    const pick = (values) => values[random.below(values.length)];
    const { tree, leaving } = session.network.stateOf(sender).floor;
    if (left === 0 || leaving) return;
    const [group, member] = [pick(GROUPS), pick([sender, ...tree.members])];
    const ways = [{ to: { member } }, { to: { group } }, { to: { group }, ttl: 1 }, { to: { group, under: member } }];
    const cast = pick([...ways, { to: { group, nearest: true } }, ...Array(2).fill({ to: { group }, ordered: true })]);
    const payload = Buffer.from(String(this.casts.length));
    this.casts.push({ ...cast, sender, tree, at: session.network.now });
    session.give(sender, { type: "cast", ...cast, payload });
    session.later(sender, random.below(100), () => this.talk(sender, left - 1));
  }

  /** Whether a member that has been in the session all along had to get a cast. */
  isFor({ to, ttl, sender, tree, at }, id) {
    if (!contains(tree, id) || !(this.since.get(id) < at)) return false;
    if ("member" in to) return to.member === id;
    const isNear = ttl === undefined || hopsBetween(tree, sender, id) <= ttl;
    return groupsOf(id).includes(to.group) && isNear && (to.under === undefined || isUnder(tree, id, to.under));
  }

  /** Returns the first thing that is wrong. With `leaversToo`, a sender that left cleanly counts as one that stayed. */
  check(leaversToo) {
    const { casts, heard, session } = this;
    const stayed = session.members.filter((id) => session.network.isUp(id) && !this.missed.has(id));
    const orders = [];
    const alarmed = session.members.find((id) => this.missed.has(id) && !this.returned.has(id));
    if (alarmed) return `member ${alarmed} missed casts, though it was never taken for dead`;
    for (const [id, numbers] of heard) {
      const once = this.missed.has(id) ? numbers.filter((number) => !casts[number].to.nearest) : numbers;
      if (new Set(once).size < once.length) return `member ${id} got a cast twice`;
      if (this.missed.has(id)) continue;
      const lasts = new Map();
      for (const number of numbers) {
        const { sender, to, ttl, ordered } = casts[number];
        const channel = JSON.stringify([sender, ordered || to, ttl]);
        if (!to.nearest && lasts.get(channel) > number) return `member ${id} got cast ${number} late`;
        if (to.group ? !groupsOf(id).includes(to.group) : to.member !== id) return `cast ${number} was not for ${id}`;
        lasts.set(channel, number);
      }
      // A sender that was away may repeat a cast to a session in which nobody is left who had it.
      orders.push(numbers.filter((number) => casts[number].ordered && !this.missed.has(casts[number].sender)));
    }
    const common = (one, other) => String(one.filter((number) => other.includes(number)));
    if (orders.some((one) => orders.some((other) => common(one, other) !== common(other, one)))) {
      return "two members got ordered casts in different orders";
    }
    for (const [number, cast] of casts.entries()) {
      if (!(session.network.isUp(cast.sender) || (leaversToo && this.leavers.has(cast.sender)))) continue;
      const owed = stayed.filter((id) => this.isFor(cast, id));
      const got = [...heard.keys()].filter((id) => heard.get(id).includes(number));
      const lacking = cast.to.nearest ? got.length === 0 && owed[0] : owed.find((id) => !got.includes(id));
      if (lacking)
        return `member ${lacking} never got cast ${number} from ${cast.sender}: ${JSON.stringify([cast.to, cast.ordered])}`;
      if (cast.to.nearest && got.filter((id) => stayed.includes(id)).length > 1)
        return `two members got cast ${number}`;
    }
  }
}

/** Lost writes can make two sessions of one, so they are left out. */
export function castThroughFaults(seed) {
  const scenario = scenarioOf(seed);
  if (!scenario.floor.leaseMs || scenario.graph.nodes > 10) return { casts: 0 };
  const faults = scenario.faults && { ...scenario.faults, lostWrites: 0 };
  const chatter = new Chatter(seed);
  const { violation } = simulateSession({ ...scenario, faults }, chatter);
  const { network, members } = chatter.session;
  network.run({ until: network.now + 10_000 });
  const isKept = (id) =>
    network.stateOf(id).floor.delivery.outbox.length + (network.stateOf(id).floor.delivery.order?.log.length ?? 0);
  const leak = members.some((id) => network.isUp(id) && isKept(id)) ? "casts are kept for ever" : undefined;
  const problem =
    violation ?? chatter.check(!(faults?.loss || faults?.pauses || faults?.partitions || faults?.crashes)) ?? leak;
  return { problem, casts: chatter.casts.length, missed: chatter.missed.size };
}
