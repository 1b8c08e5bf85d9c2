import { type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "./actor.js";
import { copySeen, firstCell } from "./cells.js";
import type { Machine } from "./machine.js";
import { NEWS, PERMIT, PermitNode, REQUEST, type Standing } from "./permit-node.js";
import { holds, initialEnd, want } from "./permits.js";
import { protocolFault } from "./protocol-fault.js";

/** A node's cells. It is replaced, never changed, so messages can share it. */
export type Fields = readonly number[];

export type RuleMessage =
  /** Sets an edge up. Each end names its own view of the edge and echoes the other's, so both start afresh together. */
  | { readonly type: "greet"; readonly mine: number; readonly yours: number; readonly fields: Fields }
  | { readonly type: "state" | "permit"; readonly fields: Fields }
  | { readonly type: "request" };

export interface RuleTypes {
  readonly message: RuleMessage;
  /** The node's neighbours from now on. The two ends of an edge may hear of it at different times. */
  readonly input: { readonly type: "neighbours"; readonly ids: readonly number[] };
  readonly timer: "again";
}

export interface RuleEdge {
  readonly id: number;
  /** This end of the permit. */
  end: number;
  mine: number;
  yours: number;
  /** Whether both ends agree on the edge. Until then it carries nothing but greetings. */
  met: boolean;
  /** The neighbour's fields, as last heard. */
  fields: Fields;
}

export interface RuleState extends Standing {
  fields: Fields;
  /** In order of id, so that an index is a port. */
  edges: RuleEdge[];
  greetings: number;
  /** Counted only for a protocol that draws or chooses. */
  moves: number;
}

/** Where a node's rules are evaluated: at the hub of a scratch machine, which has as many ports as the node. */
export interface Site {
  machineFor(degree: number): Machine;
  readonly start: Fields;
}

type Self = ActorContext<RuleTypes>;

const HUB = 0;
const UNKNOWN = -1;
const KINDS = { greet: NEWS, state: NEWS, permit: PERMIT, request: REQUEST };

/** -1 if it is no neighbour. */
function portOf({ edges }: RuleState, id: number): number {
  let low = 0;
  for (let high = edges.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (edges[middle].id < id) low = middle + 1;
    else high = middle;
  }
  return edges[low]?.id === id ? low : -1;
}

function newEdge(id: number, mine: number, yours: number, self: ActorPlace): RuleEdge {
  return { id, end: initialEnd(self.id < id), mine, yours, met: false, fields: [] };
}

function recount(state: RuleState): RuleState {
  state.unmet = state.edges.reduce((count, edge) => count + (edge.met ? 0 : 1), 0);
  state.lacking = state.edges.reduce((count, edge) => count + (holds(edge.end) ? 0 : 1), 0);
  return state;
}

function greet({ fields }: RuleState, { id, mine, yours }: RuleEdge, self: Self): void {
  self.send(id, { type: "greet", mine, yours, fields });
}

function setMet(state: RuleState, edge: RuleEdge, met: boolean): void {
  state.unmet += Number(edge.met) - Number(met);
  edge.met = met;
}

/** A node whose neighbours may change, with all its data in its actor's state. */
class ChangingNode extends PermitNode {
  protected readonly standing: RuleState;
  protected readonly degree: number;
  private readonly machine: Machine;

  constructor(
    state: RuleState,
    site: Site,
    private readonly self: Self,
  ) {
    super();
    this.standing = state;
    this.degree = state.edges.length;
    this.machine = site.machineFor(this.degree);
  }

  greeted(port: number, mine: number, yours: number): void {
    const { standing: state, self } = this;
    const edge = state.edges[port];
    if (mine !== edge.yours) {
      edge.yours = mine;
      this.apply(port, initialEnd(self.id < edge.id));
      greet(state, edge, self);
    }
    setMet(state, edge, yours === edge.mine);
    if (edge.met && state.hungry) this.apply(port, want(edge.end));
  }

  protected endAt(port: number): number {
    return this.standing.edges[port].end;
  }

  protected setEnd(port: number, end: number): void {
    this.standing.edges[port].end = end;
  }

  protected send(port: number, kind: number): void {
    const { edges, fields } = this.standing;
    this.self.send(
      edges[port].id,
      kind === REQUEST ? { type: "request" } : { type: kind === PERMIT ? "permit" : "state", fields },
    );
  }

  protected evaluate(): number {
    const { standing: state, machine } = this;
    const { state: scratch, setup, moveCounts } = machine;
    const { offsets, targets } = setup.layout;
    scratch.set(state.fields, firstCell(setup, HUB));
    for (let port = 0; port < this.degree; port++)
      copySeen(setup, targets[offsets[HUB] + port], HUB, state.edges[port].fields, 0, scratch);
    if (moveCounts.length > 0) moveCounts[HUB] = state.moves;
    try {
      return machine.evaluate(HUB);
    } catch (cause) {
      throw protocolFault(machine, cause);
    }
  }

  protected commit(): boolean {
    const { standing: state } = this;
    const { pending, moveCounts } = this.machine;
    const changed = state.fields.some((value, field) => value !== pending[field]);
    if (changed) state.fields = state.fields.map((_, field) => pending[field]);
    if (moveCounts.length > 0) state.moves++;
    return changed;
  }

  protected rest(): void {
    this.self.setTimer("again", 0);
  }
}

/** Runs a rule protocol as message actors. A node's first neighbours are those of the host's graph. */
export function ruleActor(name: string, site: Site): DefinedActor<RuleState, RuleTypes> {
  return defineActor<RuleState, RuleTypes>({
    name,
    init(place: ActorPlace<RuleTypes>): RuleState {
      // Edges that are there from the beginning need no echo: both ends know that the other calls it 0.
      const greetings = place.incarnation === 0 ? 0 : 1;
      const edges: RuleEdge[] = [];
      for (let port = 0; port < place.degree; port++) {
        edges.push(newEdge(place.neighbor(port), greetings, greetings === 0 ? 0 : UNKNOWN, place));
      }
      return recount({ fields: site.start, edges, unmet: 0, lacking: 0, hungry: false, greetings, moves: 0 });
    },
    onStart(state: RuleState, self: Self): void {
      for (const edge of state.edges) greet(state, edge, self);
      new ChangingNode(state, site, self).proceed();
    },
    onMessage(state: RuleState, message: RuleMessage, from: number, self: Self): void {
      const port = portOf(state, from);
      if (port < 0 || !(state.edges[port].met || message.type === "greet")) return;
      const node = new ChangingNode(state, site, self);
      if (message.type !== "request") state.edges[port].fields = message.fields;
      if (message.type === "greet") node.greeted(port, message.mine, message.yours);
      node.hear(port, KINDS[message.type]);
    },
    onInput(state: RuleState, { ids }: RuleTypes["input"], self: Self): void {
      const open = (id: number): RuleEdge => {
        const edge = newEdge(id, ++state.greetings, UNKNOWN, self);
        greet(state, edge, self);
        return edge;
      };
      state.edges = ids.toSorted((one, other) => one - other).map((id) => state.edges[portOf(state, id)] ?? open(id));
      new ChangingNode(recount(state), site, self).proceed();
    },
    onTimer: (state: RuleState, _: string, self: Self): void => new ChangingNode(state, site, self).proceed(),
    onLinkReset(state: RuleState, peer: number, self: Self): void {
      const edge = state.edges[portOf(state, peer)];
      if (!edge) return;
      edge.mine = ++state.greetings;
      edge.yours = UNKNOWN;
      setMet(state, edge, false);
      greet(state, edge, self);
    },
  });
}
