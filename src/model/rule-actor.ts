import { type ActorContext, type ActorPlace, type DefinedActor, defineActor } from "./actor.js";
import { copySeen, firstCell } from "./cells.js";
import { DISABLED, type Machine } from "./machine.js";
import { END, granted, holds, initialEnd, requested, SEND_PERMIT, SEND_REQUEST, used, want } from "./permits.js";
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

export interface RuleState {
  fields: Fields;
  /** In order of id, so that an index is a port. */
  edges: RuleEdge[];
  /** How many edges are not met, and how many lack their permit. */
  unmet: number;
  lacking: number;
  hungry: boolean;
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
const REQUEST: RuleMessage = { type: "request" };

function edgeTo({ edges }: RuleState, id: number): RuleEdge | undefined {
  let low = 0;
  for (let high = edges.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (edges[middle].id < id) low = middle + 1;
    else high = middle;
  }
  return edges[low]?.id === id ? edges[low] : undefined;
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

/** Stores the result of a permit transition, and sends what it asks for. */
function apply(state: RuleState, edge: RuleEdge, result: number, self: Self): void {
  state.lacking += Number(holds(edge.end)) - Number(holds(result));
  edge.end = result & END;
  if (result & SEND_PERMIT) self.send(edge.id, { type: "permit", fields: state.fields });
  if (result & SEND_REQUEST) self.send(edge.id, REQUEST);
}

function setMet(state: RuleState, edge: RuleEdge, met: boolean): void {
  state.unmet += Number(edge.met) - Number(met);
  edge.met = met;
}

function onGreet(state: RuleState, edge: RuleEdge, mine: number, yours: number, self: Self): void {
  if (mine !== edge.yours) {
    edge.yours = mine;
    apply(state, edge, initialEnd(self.id < edge.id), self);
    greet(state, edge, self);
  }
  setMet(state, edge, yours === edge.mine);
  if (edge.met && state.hungry) apply(state, edge, want(edge.end), self);
}

/** Leaves the move in the machine's `pending`. */
function evaluate(state: RuleState, machine: Machine): number {
  const { state: scratch, setup, moveCounts } = machine;
  const { offsets, targets } = setup.layout;
  scratch.set(state.fields, firstCell(setup, HUB));
  for (let port = 0; port < state.edges.length; port++) {
    const { fields } = state.edges[port];
    copySeen(setup, targets[offsets[HUB] + port], HUB, fields, 0, scratch);
  }
  if (moveCounts.length > 0) moveCounts[HUB] = state.moves;
  try {
    return machine.evaluate(HUB);
  } catch (cause) {
    throw protocolFault(machine, cause);
  }
}

/** Carries out the move just evaluated, and returns whether it changed any field. */
function move(state: RuleState, { pending, moveCounts }: Machine): boolean {
  const changed = state.fields.some((value, field) => value !== pending[field]);
  if (changed) state.fields = state.fields.map((_, field) => pending[field]);
  if (moveCounts.length > 0) state.moves++;
  return changed;
}

/** Asks for permits if the node looks enabled, and evaluates it for real once it holds them all. */
function proceed(state: RuleState, site: Site, self: Self): void {
  if (state.unmet > 0 || (state.hungry && state.lacking > 0)) return;
  const machine = site.machineFor(state.edges.length);
  const rule = evaluate(state, machine);
  if (rule === DISABLED && !state.hungry) return;
  state.hungry = state.lacking > 0;
  if (state.hungry) {
    for (const edge of state.edges) apply(state, edge, want(edge.end), self);
    return;
  }
  const news: RuleMessage | false = rule !== DISABLED &&
    move(state, machine) && { type: "state", fields: state.fields };
  for (const edge of state.edges) {
    apply(state, edge, used(edge.end), self);
    if (news && holds(edge.end)) self.send(edge.id, news);
  }
  if (rule !== DISABLED && evaluate(state, machine) !== DISABLED) self.setTimer("again", 0);
}

/**
 * Runs a rule protocol as message actors, with a permit on every edge. A node moves only on its neighbours' current
 * states, so any run is one that a central daemon could have chosen. Its first neighbours are those of the host's graph.
 */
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
      proceed(state, site, self);
    },
    onMessage(state: RuleState, message: RuleMessage, from: number, self: Self): void {
      const edge = edgeTo(state, from);
      if (!edge || !(edge.met || message.type === "greet")) return;
      if (message.type === "request") {
        apply(state, edge, requested(edge.end, state.hungry), self);
        return;
      }
      edge.fields = message.fields;
      if (message.type === "greet") onGreet(state, edge, message.mine, message.yours, self);
      if (message.type === "permit") apply(state, edge, granted(edge.end), self);
      proceed(state, site, self);
    },
    onInput(state: RuleState, { ids }: RuleTypes["input"], self: Self): void {
      const open = (id: number): RuleEdge => {
        const edge = newEdge(id, ++state.greetings, UNKNOWN, self);
        greet(state, edge, self);
        return edge;
      };
      state.edges = ids.toSorted((one, other) => one - other).map((id) => edgeTo(state, id) ?? open(id));
      proceed(recount(state), site, self);
    },
    onTimer: (state: RuleState, _: string, self: Self): void => proceed(state, site, self),
    onLinkReset(state: RuleState, peer: number, self: Self): void {
      const edge = edgeTo(state, peer);
      if (!edge) return;
      edge.mine = ++state.greetings;
      edge.yours = UNKNOWN;
      setMet(state, edge, false);
      greet(state, edge, self);
    },
  });
}
