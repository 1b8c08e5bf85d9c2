// Clocks that stay within one tick of their neighbours', after Boulinier, Petit and Villain:
// coppice run examples/asynchronous-unison.ts --graph grid:100 --continue 10000
import { defineProtocol, type NodeView } from "coppice";

type Node = NodeView<{ clock: number }, { period: number }>;

function everyClock(node: Node, test: (clock: number) => boolean): boolean {
  for (let port = 0; port < node.degree; port++) if (!test(node.neighbor(port).clock)) return false;
  return true;
}

function isInStep(node: Node): boolean {
  const { clock, params } = node;
  const isNext = (one: number, other: number): boolean => (one + 1) % params.period === other;
  return (
    clock >= 0 &&
    everyClock(node, (other) => other >= 0 && (other === clock || isNext(clock, other) || isNext(other, clock)))
  );
}

export default defineProtocol({
  name: "asynchronous-unison",
  exclusive: false,
  silent: false,
  // These suit any graph: the period exceeds every cycle, and the tail is the longest that a cycle can need.
  params: {
    period: { default: ({ nodes }) => Math.max(3, nodes + 1), min: 3 },
    tail: { default: ({ nodes }) => Math.max(0, nodes - 2), min: 0 },
  },
  // A clock that is reset climbs a tail of negative values before it joins the ring of the others.
  fields: { clock: { min: ({ params }) => -params.tail, max: ({ params }) => params.period - 1 } },
  rules: ["tick", "climb", "reset"],

  move(node, next) {
    const { clock, params } = node;
    const later = clock < 0 ? clock + 1 : (clock + 1) % params.period;
    if (clock > 0 && !isInStep(node)) {
      next.clock = -params.tail;
      return "reset";
    }
    if (!everyClock(node, (other) => (clock < 0 ? other >= clock && other <= 0 : other === clock || other === later)))
      return;
    next.clock = later;
    return clock < 0 ? "climb" : "tick";
  },

  // The runtime keeps a tally current, so this test costs nothing after each move.
  tally: (node) => (isInStep(node) ? 0 : 1),
  legitimate: (system) => system.tally === 0,
  invariants: { ticking: (system) => system.enabled > 0 },
  metrics: { outOfStep: (system) => system.tally },
});
