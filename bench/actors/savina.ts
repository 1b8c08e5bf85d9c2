// Six workloads of the Savina suite (Imam and Sarkar, 2014), and skynet. savina.erl has the same ones.
import { type ActorContext, defineActor } from "coppice";

type Message =
  | { type: "ping" | "pong" | "retrieve" | "exit" | "full" | "increment" }
  | { type: "token"; left: number }
  | { type: "work"; angle: number }
  | { type: "numbered"; nth: number }
  | { type: "link"; next: number }
  | { type: "peers"; peers: number[] }
  | { type: "meet"; colour: number }
  | { type: "met"; colour: number }
  | { type: "done"; value: number };

interface Job {
  readonly workload: keyof typeof workloads;
  readonly actors: number;
  readonly count: number;
}

interface Types<Config = undefined> {
  message: Message;
  config: Config;
}

type Self<Config = undefined> = ActorContext<Types<Config>>;

const ROOT: number = 0;

function finish(self: Self<unknown>, value: number): void {
  self.send(ROOT, { type: "done", value });
  self.stop();
}

export const ponger = defineActor({
  name: "ponger",
  types: {} as Types,
  init: (): null => null,
  onMessage(_: null, { type }: Message, from: number, self: Self): void {
    if (type === "ping") self.send(from, { type: "pong" });
    else self.stop();
  },
});

export const pinger = defineActor({
  name: "pinger",
  types: {} as Types<number>,
  init: (): { pongs: number } => ({ pongs: 0 }),
  onStart: (_: unknown, self: Self<number>): void => self.send(self.spawn(ponger), { type: "ping" }),
  onMessage(state: { pongs: number }, _: Message, from: number, self: Self<number>): void {
    const isLast = ++state.pongs === self.config;
    self.send(from, { type: isLast ? "exit" : "ping" });
    if (isLast) finish(self, state.pongs);
  },
});

export const ringMember = defineActor({
  name: "ring member",
  types: {} as Types<number>,
  init: (): { next: number; passed: number } => ({ next: -1, passed: 0 }),
  onMessage(state: { next: number; passed: number }, message: Message, _: number, self: Self<number>): void {
    if (message.type === "link") state.next = message.next;
    else if (message.type === "token") {
      // The token goes round once more past zero, to end everyone.
      if (message.left > 0) state.passed++;
      else finish(self, state.passed);
      if (message.left > 1 - self.config) self.send(state.next, { type: "token", left: message.left - 1 });
    }
  },
});

export const counter = defineActor({
  name: "counter",
  types: {} as Types,
  init: (): { count: number } => ({ count: 0 }),
  onMessage(state: { count: number }, message: Message, _: number, self: Self): void {
    if (message.type === "increment") state.count++;
    else if (message.type === "numbered") state.count += message.nth === state.count ? 1 : 0;
    else finish(self, state.count);
  },
});

interface Gossip {
  peers: number[];
  pongs: number;
  seed: number;
}

export const gossip = defineActor({
  name: "gossip",
  types: {} as Types<{ pings: number; seed: number }>,
  init: ({ config }: { config: { seed: number } }): Gossip => ({ peers: [], pongs: 0, seed: config.seed }),
  onMessage(state: Gossip, message: Message, from: number, self: Self<{ pings: number; seed: number }>): void {
    if (message.type === "ping") self.send(from, { type: "pong" });
    else if (message.type === "exit") self.stop();
    else if (message.type === "pong" && ++state.pongs === self.config.pings) {
      self.send(ROOT, { type: "done", value: state.pongs });
    } else {
      if (message.type === "peers") state.peers = message.peers;
      state.seed = (state.seed * 1309 + 13849) & 65535;
      self.send(state.peers[state.seed % state.peers.length], { type: "ping" });
    }
  },
});

interface Chameneos {
  colour: number;
  meetings: number;
}

export const chameneos = defineActor({
  name: "chameneos",
  types: {} as Types<{ mall: number; colour: number }>,
  init: ({ config }: { config: { colour: number } }): Chameneos => ({ colour: config.colour, meetings: 0 }),
  onStart: ({ colour }: Chameneos, self: Self<{ mall: number; colour: number }>): void =>
    self.send(self.config.mall, { type: "meet", colour }),
  onMessage(state: Chameneos, message: Message, _: number, self: Self<{ mall: number; colour: number }>): void {
    if (message.type === "met") {
      state.colour = state.colour === message.colour ? state.colour : 3 - state.colour - message.colour;
      state.meetings++;
      self.send(self.config.mall, { type: "meet", colour: state.colour });
    } else finish(self, state.meetings);
  },
});

interface Mall {
  left: number;
  open: number;
  waiting: number;
  colour: number;
}

export const mall = defineActor({
  name: "mall",
  types: {} as Types<{ actors: number; count: number }>,
  init: ({ config }: { config: { actors: number; count: number } }): Mall => ({
    left: config.count,
    open: config.actors,
    waiting: -1,
    colour: 0,
  }),
  onMessage(state: Mall, message: Message, from: number, self: Self<{ actors: number; count: number }>): void {
    if (message.type !== "meet") return;
    if (state.left === 0) {
      self.send(from, { type: "full" });
      if (--state.open === 0) self.stop();
    } else if (state.waiting < 0) {
      state.waiting = from;
      state.colour = message.colour;
    } else {
      self.send(state.waiting, { type: "met", colour: message.colour });
      self.send(from, { type: "met", colour: state.colour });
      state.waiting = -1;
      state.left--;
    }
  },
});

export const forked = defineActor({
  name: "forked",
  types: {} as Types,
  init: (): null => null,
  onMessage(_: null, message: Message, __: number, self: Self): void {
    if (message.type === "work") finish(self, Math.ceil(Math.sin(message.angle) ** 2));
  },
});

interface Span {
  parent: number;
  first: number;
  size: number;
}

export const skynet = defineActor({
  name: "skynet",
  types: {} as Types<Span>,
  init: (): { sum: number; left: number } => ({ sum: 0, left: 10 }),
  onStart(_: unknown, self: Self<Span>): void {
    const { parent, first, size } = self.config;
    if (size === 1) {
      self.send(parent, { type: "done", value: first });
      self.stop();
      return;
    }
    for (let child = 0; child < 10; child++) {
      self.spawn(skynet, { parent: self.id, first: first + (child * size) / 10, size: size / 10 });
    }
  },
  onMessage(state: { sum: number; left: number }, message: Message, _: number, self: Self<Span>): void {
    if (message.type === "done") state.sum += message.value;
    if (--state.left > 0) return;
    self.send(self.config.parent, { type: "done", value: state.sum });
    self.stop();
  },
});

export const sleeper = defineActor({ name: "sleeper", init: (): null => null });

interface Root {
  ticket: number;
  left: number;
  sum: number;
  toEnd: number[];
}

/** Each starts its actors, and returns how many of them will report. */
const workloads = {
  pingpong({ count }: Job, self: Self): number {
    self.spawn(pinger, count);
    return 1;
  },
  ring({ actors, count }: Job, self: Self): number {
    const ring = Array.from({ length: actors }, () => self.spawn(ringMember, actors));
    for (const [at, id] of ring.entries()) self.send(id, { type: "link", next: ring[(at + 1) % actors] });
    self.send(ring[0], { type: "token", left: count });
    return actors;
  },
  counting({ count }: Job, self: Self): number {
    const id = self.spawn(counter);
    for (let sent = 0; sent < count; sent++) self.send(id, { type: "increment" });
    self.send(id, { type: "retrieve" });
    return 1;
  },
  /** Counting, with a number in each message. */
  numbering({ count }: Job, self: Self): number {
    const id = self.spawn(counter);
    for (let sent = 0; sent < count; sent++) self.send(id, { type: "numbered", nth: sent });
    self.send(id, { type: "retrieve" });
    return 1;
  },
  big({ actors, count }: Job, self: Self, state: Root): number {
    state.toEnd = Array.from({ length: actors }, (_, seed) => self.spawn(gossip, { pings: count, seed }));
    for (const id of state.toEnd) self.send(id, { type: "peers", peers: [...state.toEnd] });
    return actors;
  },
  chameneos({ actors, count }: Job, self: Self): number {
    const id = self.spawn(mall, { actors, count });
    for (let nth = 0; nth < actors; nth++) self.spawn(chameneos, { mall: id, colour: nth % 3 });
    return actors;
  },
  forkjoin({ actors }: Job, self: Self): number {
    for (let nth = 0; nth < actors; nth++) self.send(self.spawn(forked), { type: "work", angle: 37 });
    return actors;
  },
  skynet({ actors }: Job, self: Self): number {
    self.spawn(skynet, { parent: ROOT, first: 0, size: actors });
    return 1;
  },
  sleepers({ actors }: Job, self: Self): number {
    for (let nth = 0; nth < actors; nth++) self.spawn(sleeper);
    self.send(ROOT, { type: "done", value: actors });
    return 1;
  },
};

export default defineActor({
  name: "savina",
  types: {} as Types & { input: Job; reply: number },
  init: (): Root => ({ ticket: 0, left: 0, sum: 0, toEnd: [] }),
  onInput(state: Root, job: Job, self: Self): void {
    state.ticket = self.defer();
    state.sum = 0;
    state.left = workloads[job.workload](job, self, state);
  },
  onMessage(state: Root, message: Message, _: number, self: Self): void {
    if (message.type === "done") state.sum += message.value;
    if (--state.left > 0) return;
    for (const id of state.toEnd.splice(0)) self.send(id, { type: "exit" });
    self.reply(state.ticket, state.sum);
  },
});
