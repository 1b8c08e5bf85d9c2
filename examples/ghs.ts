// The minimum spanning tree of Gallager, Humblet and Spira. Fragments of the tree each find their lightest
// outgoing edge, and merge along it. It reads the edges' `weight`.
//
//   coppice run examples/ghs.ts --graph roads.csv --delay uniform:1,10
import { type ActorContext, type ActorSystem, defineActor } from "coppice";

/** An edge's weight and then its two ends, so that no two edges tie. Null is heavier than any edge. */
type Key = readonly [number, number, number] | null;

type Message =
  | { type: "connect"; level: number }
  | { type: "initiate"; level: number; fragment: Key; finding: boolean }
  | { type: "test"; level: number; fragment: Key }
  | { type: "report"; best: Key }
  | { type: "accept" | "reject" | "change-root" };

type Self = ActorContext<{ message: Message }>;

interface State {
  level: number;
  /** A fragment is named by its core edge. */
  fragment: Key;
  finding: boolean;
  /** By port. */
  edges: ("unknown" | "branch" | "rejected")[];
  /** The ports, lightest first, and how many of them are known to lead back into the fragment. */
  byWeight: number[];
  passed: number;
  /** Ports, or -1: toward the core, toward the best edge so far, and under test. */
  parent: number;
  toBest: number;
  testing: number;
  best: Key;
  reportsDue: number;
  /** Messages that came too early. */
  deferred: { message: Message; port: number }[];
}

function compare(one: Key, other: Key): number {
  if (one === null || other === null) return Number(one === null) - Number(other === null);
  return one[0] - other[0] || one[1] - other[1] || one[2] - other[2];
}

function keyOf(port: number, self: Pick<Self, "id" | "neighbor" | "edgeConstant">): Key {
  const peer = self.neighbor(port);
  return [self.edgeConstant("weight", port), Math.min(self.id, peer), Math.max(self.id, peer)];
}

function send(port: number, message: Message, self: Self): void {
  self.send(self.neighbor(port), message);
}

function connect(state: State, port: number, self: Self): void {
  state.edges[port] = "branch";
  send(port, { type: "connect", level: state.level }, self);
}

function reportIfDone(state: State, self: Self): void {
  if (state.reportsDue > 0 || state.testing >= 0) return;
  state.finding = false;
  send(state.parent, { type: "report", best: state.best }, self);
}

function testNext(state: State, self: Self): void {
  const { byWeight, edges, level, fragment } = state;
  while (state.passed < byWeight.length && edges[byWeight[state.passed]] !== "unknown") state.passed++;
  state.testing = byWeight[state.passed] ?? -1;
  if (state.testing >= 0) send(state.testing, { type: "test", level, fragment }, self);
  else reportIfDone(state, self);
}

function offer(state: State, key: Key, port: number, self: Self): void {
  if (compare(key, state.best) < 0) Object.assign(state, { best: key, toBest: port });
  reportIfDone(state, self);
}

function changeRoot(state: State, self: Self): void {
  if (state.edges[state.toBest] === "branch") send(state.toBest, { type: "change-root" }, self);
  else connect(state, state.toBest, self);
}

function mustWait(state: State, message: Message, port: number): boolean {
  if (message.type === "connect") return message.level >= state.level && state.edges[port] === "unknown";
  if (message.type === "test") return message.level > state.level;
  return message.type === "report" && port === state.parent && state.finding;
}

function onConnect(state: State, theirLevel: number, port: number, self: Self): void {
  const { level, fragment, finding } = state;
  if (theirLevel >= level) {
    send(port, { type: "initiate", level: level + 1, fragment: keyOf(port, self), finding: true }, self);
    return;
  }
  // A smaller fragment is absorbed.
  state.edges[port] = "branch";
  send(port, { type: "initiate", level, fragment, finding }, self);
  if (finding) state.reportsDue++;
}

function onInitiate(state: State, message: Message & { type: "initiate" }, parent: number, self: Self): void {
  const { level, fragment, finding } = message;
  Object.assign(state, { level, fragment, finding, parent, best: null, toBest: -1 });
  for (const [port, edge] of state.edges.entries()) {
    if (edge !== "branch" || port === parent) continue;
    send(port, message, self);
    if (finding) state.reportsDue++;
  }
  if (finding) testNext(state, self);
}

function onInnerEdge(state: State, port: number, self: Self): void {
  if (state.edges[port] === "unknown") state.edges[port] = "rejected";
  if (port === state.testing) testNext(state, self);
  else send(port, { type: "reject" }, self);
}

function handle(state: State, message: Message, port: number, self: Self): void {
  if (message.type === "connect") onConnect(state, message.level, port, self);
  else if (message.type === "initiate") onInitiate(state, message, port, self);
  else if (message.type === "change-root") changeRoot(state, self);
  else if (message.type === "test" && compare(message.fragment, state.fragment) !== 0)
    send(port, { type: "accept" }, self);
  else if (message.type === "accept") {
    state.testing = -1;
    offer(state, keyOf(port, self), port, self);
  } else if (message.type !== "report") onInnerEdge(state, port, self);
  else if (port !== state.parent) {
    state.reportsDue--;
    offer(state, message.best, port, self);
  } else if (compare(message.best, state.best) > 0) changeRoot(state, self);
}

function handleOrDefer(state: State, message: Message, port: number, self: Self): boolean {
  const waits = mustWait(state, message, port);
  if (waits) state.deferred.push({ message, port });
  else handle(state, message, port, self);
  return !waits;
}

/** Each edge of the tree once, as a node and its port. */
function branches(system: ActorSystem<State>): [node: number, port: number][] {
  return Array.from({ length: system.nodes }, (_, node) => node).flatMap((node) =>
    system
      .node(node)
      .edges.flatMap((edge, port): [number, number][] =>
        edge === "branch" && node < system.neighbor(node, port) ? [[node, port]] : [],
      ),
  );
}

export default defineActor({
  name: "ghs",
  types: {} as { message: Message },
  topology: "connected",
  edgeConstants: { weight: { default: 1, real: true } },

  init(place): State {
    const ports = Array.from({ length: place.degree }, (_, port) => port);
    const byWeight = ports.toSorted((one, other) => compare(keyOf(one, place), keyOf(other, place)));
    const search = { parent: -1, toBest: -1, testing: -1, best: null, reportsDue: 0 };
    return {
      level: 0,
      fragment: null,
      finding: false,
      edges: ports.map(() => "unknown"),
      byWeight,
      passed: 0,
      ...search,
      deferred: [],
    };
  },

  onStart(state, self): void {
    if (self.degree > 0) connect(state, state.byWeight[0], self);
  },

  onMessage(state, message, from, self): void {
    // Whatever is handled may let deferred messages through.
    let progress = handleOrDefer(state, message, self.portOf(from), self);
    while (progress) {
      const retried = state.deferred.splice(0).map((early) => handleOrDefer(state, early.message, early.port, self));
      progress = retried.includes(true);
    }
  },

  atEnd: { spans: (system): boolean => branches(system).length === system.nodes - 1 },
  outputs: {
    weight: (system): number =>
      branches(system).reduce((sum, [node, port]) => sum + system.edgeConstant("weight", node, port), 0),
    tree: (system): string =>
      branches(system)
        .map(([node, port]) => `${system.name(node)}-${system.name(system.neighbor(node, port))}`)
        .join(" "),
  },
});
