// Single-decree Paxos (Lamport, "Paxos Made Simple"). Every node is an acceptor, and the first few also propose.
//   coppice verify examples/paxos.ts --graph clique:3 --drops 1 --duplicates 1 --crashes 1
//   coppice fuzz examples/paxos.ts --graph clique:3 --crashes 1 --param bug=lost-promise
import { type ActorContext, defineActor } from "coppice";

/** Ballot 0 stands for none. A node proposes its own id, unless it hears of an earlier proposal. */
interface Proposal {
  readonly ballot: number;
  readonly value: number;
}

type Message =
  | { readonly type: "prepare"; readonly ballot: number }
  | { readonly type: "promise"; readonly ballot: number; readonly accepted: Proposal }
  | { readonly type: "accept"; readonly ballot: number; readonly value: number }
  | { readonly type: "accepted"; readonly ballot: number };

interface Types {
  message: Message;
  timer: "propose";
}

interface State {
  /** The acceptor takes no ballot below this one. */
  promised: number;
  accepted: Proposal;
  /** How many ballots the proposer has begun, so that it never uses one twice. */
  tries: number;
  /** The ballot under way: the answer that it waits for, who has given it, and the latest proposal heard of. */
  round: { ballot: number; awaits: "promise" | "accepted"; voters: number[]; latest: Proposal } | null;
  chosen: number | null;
}

type Self = ActorContext<Types, { tries: number; bug: string }>;

/** A node hears itself at once, without the network. */
function tell(state: State, to: number, message: Message, self: Self): void {
  if (to === self.id) hear(state, message, to, self);
  else self.send(to, message);
}

function broadcast(state: State, message: Message, self: Self): void {
  for (let node = 0; node < self.nodes; node++) tell(state, node, message, self);
}

function hear(state: State, message: Message, from: number, self: Self): void {
  if (message.type === "prepare" || message.type === "accept") answer(state, message, from, self);
  else count(state, message, from, self);
}

function proposeLater(state: State, self: Self): void {
  // Random waits keep two proposers from outbidding each other for ever.
  if (state.tries < self.params.tries) self.setTimer("propose", 20 * self.random() + 20 * state.tries);
}

function answer(state: State, request: Message, proposer: number, self: Self): void {
  const { ballot } = request;
  const takesAny = request.type === "accept" && self.params.bug === "stale-accept";
  if (ballot < state.promised && !takesAny) return;
  state.promised = Math.max(state.promised, ballot);
  if (request.type === "accept") {
    state.accepted = { ballot, value: request.value };
    tell(state, proposer, { type: "accepted", ballot }, self);
  } else tell(state, proposer, { type: "promise", ballot, accepted: state.accepted }, self);
}

function count(state: State, vote: Message, voter: number, self: Self): void {
  const { round } = state;
  if (vote.ballot !== round?.ballot || vote.type !== round.awaits) return;
  if (round.voters.includes(voter) && self.params.bug !== "double-vote") return;
  // Sorted, so that the order of arrival makes no difference to the state.
  round.voters = [...round.voters, voter].sort((one, other) => one - other);
  if (vote.type === "promise" && vote.accepted.ballot > round.latest.ballot) round.latest = { ...vote.accepted };
  if (2 * round.voters.length <= self.nodes) return;
  const { ballot } = round;
  const { value } = round.latest;
  if (vote.type === "promise") {
    state.round = { ballot, awaits: "accepted", voters: [], latest: { ballot, value } };
    broadcast(state, { type: "accept", ballot, value }, self);
  } else {
    state.round = null;
    state.chosen = value;
    self.clearTimer("propose");
  }
}

export default defineActor({
  name: "paxos",
  types: {} as Types,
  params: {
    proposers: { default: 2, min: 1 },
    tries: { default: 1, min: 1 },
    // Mistakes that people really make, for the checkers to find.
    bug: { default: "none", choices: ["none", "double-vote", "lost-promise", "stale-accept"] },
  },
  links: "datagram",
  durable: ["promised", "accepted", "tries", "chosen"],
  init: (): State => ({ promised: 0, accepted: { ballot: 0, value: 0 }, tries: 0, round: null, chosen: null }),
  onStart(state, self): void {
    if (self.params.bug === "lost-promise") state.promised = 0;
    if (self.id < self.params.proposers && state.chosen === null) proposeLater(state, self);
  },
  onTimer(state, _, self): void {
    const ballot = state.tries++ * self.nodes + self.id + 1;
    state.round = { ballot, awaits: "promise", voters: [], latest: { ballot: 0, value: self.id } };
    proposeLater(state, self);
    broadcast(state, { type: "prepare", ballot }, self);
  },
  onMessage: hear,
  always: {
    agreement(system): boolean {
      const chosen = system.states().map((state) => state.chosen);
      const first = chosen.find((value) => value !== null);
      return chosen.every((value) => value === null || value === first);
    },
  },
  sometimes: { decided: (system): boolean => system.count(({ chosen }) => chosen !== null) > 0 },
  outputs: { chosen: (system): number | null => system.states().find(({ chosen }) => chosen !== null)?.chosen ?? null },
});
