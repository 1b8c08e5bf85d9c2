// Raft's leader election (Ongaro and Ousterhout, 2014, section 5.2). There is no log, and a leader announces itself
// once instead of sending heartbeats, so that every execution ends.
//   coppice verify examples/raft-election.ts --graph clique:3 --drops 1 --duplicates 1 --crashes 1
//   coppice fuzz examples/raft-election.ts --graph clique:5 --duplicates 2 --param bug=double-vote
import { type ActorContext, defineActor } from "coppice";

interface Types {
  message: { readonly type: "request" | "vote" | "leader"; readonly term: number };
  timer: "election";
}

interface State {
  term: number;
  /** Whom it voted for in this term. */
  votedFor: number | null;
  /** While it is a candidate: who has voted for it. */
  voters: number[] | null;
  /** The terms that it has won. Only the conditions read this. */
  won: number[];
}

type Self = ActorContext<Types, { candidates: number; terms: number; bug: string }>;

function tellOthers(message: Types["message"], self: Self): void {
  for (let node = 0; node < self.nodes; node++) if (node !== self.id) self.send(node, message);
}

function awaitLeader({ term }: State, self: Self): void {
  if (self.id < self.params.candidates && term < self.params.terms)
    self.setTimer("election", 150 + 150 * self.random());
  else self.clearTimer("election");
}

function count(state: State, voter: number, self: Self): void {
  if (!state.voters || (state.voters.includes(voter) && self.params.bug !== "double-vote")) return;
  // Sorted, so that the order of arrival makes no difference to the state.
  state.voters = [...state.voters, voter].sort((one, other) => one - other);
  if (2 * state.voters.length <= self.nodes) return;
  state.voters = null;
  state.won.push(state.term);
  self.clearTimer("election");
  tellOthers({ type: "leader", term: state.term }, self);
}

export default defineActor({
  name: "raft-election",
  types: {} as Types,
  params: {
    candidates: { default: 2, min: 1 },
    terms: { default: 2, min: 1 },
    // Mistakes that people really make, for the checkers to find.
    bug: { default: "none", choices: ["none", "double-vote", "lost-promise", "stale-accept"] },
  },
  links: "datagram",
  durable: ["term", "votedFor", "won"],
  init: (): State => ({ term: 0, votedFor: null, voters: null, won: [] }),
  onStart(state, self): void {
    if (self.params.bug === "lost-promise") state.votedFor = null;
    awaitLeader(state, self);
  },
  onTimer(state, _, self): void {
    Object.assign(state, { term: state.term + 1, votedFor: self.id, voters: [] });
    tellOthers({ type: "request", term: state.term }, self);
    awaitLeader(state, self);
    count(state, self.id, self);
  },
  onMessage(state, { type, term }, from, self): void {
    if (term < state.term && !(type === "vote" && self.params.bug === "stale-accept")) return;
    if (term > state.term) {
      Object.assign(state, { term, votedFor: null, voters: null });
      awaitLeader(state, self);
    }
    if (type === "vote") count(state, from, self);
    else if (type === "leader") {
      state.voters = null;
      self.clearTimer("election");
    } else if (state.votedFor === null || state.votedFor === from) {
      state.votedFor = from;
      self.send(from, { type: "vote", term });
    }
  },
  always: {
    oneLeaderATerm(system): boolean {
      const won = ([] as number[]).concat(...system.states().map((state) => state.won));
      return new Set(won).size === won.length;
    },
  },
  sometimes: { elected: (system): boolean => system.count(({ won }) => won.length > 0) > 0 },
  outputs: { term: (system): number => Math.max(0, ...system.states().flatMap(({ won }) => won)) },
});
