// Two actors in Promela, written for SPIN's speed: bytes for fields, and one indivisible step for each handler.
import type { FaultBounds } from "coppice";

function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, at) => at);
}

/** examples/raft-election.ts with its default parameters. A counter for each datagram stands for the network. */
export function raftModel(nodes: number, { drops, duplicates, crashes }: FaultBounds): string {
  const [candidates, terms] = [2, 2];
  const others = (node: number): number[] => upTo(nodes).filter((other) => other !== node);
  const letters = upTo(nodes).flatMap((to) =>
    others(to).flatMap((from) =>
      ["request", "vote", "leader"]
        .filter((type) => (type === "vote" ? to : from) < candidates)
        .flatMap((type) =>
          upTo(terms).map((at) => ({ to, from, type, term: at + 1, name: `${type}${from}${to}${at + 1}` })),
        ),
    ),
  );
  const tellOthers = (node: number, type: string): string =>
    `if ${upTo(terms)
      .map(
        (at) =>
          `:: term[${node}] == ${at + 1} -> ${others(node)
            .map((to) => `${type}${node}${to}${at + 1}++`)
            .join("; ")}`,
      )
      .join(" ")} fi`;
  const awaitLeader = (node: number): string =>
    `timer[${node}] = ${node < candidates ? `(term[${node}] < ${terms})` : 0}`;
  const count = (node: number, voter: number): string => `voters[${node}] = voters[${node}] | ${1 << voter};
    if :: 2 * (${upTo(nodes)
      .map((bit) => `(voters[${node}] >> ${bit} & 1)`)
      .join(" + ")}) > ${nodes} ->
      assert((${upTo(candidates)
        .map((each) => `won[${each}]`)
        .join(" | ")}) >> term[${node}] & 1 ^ 1);
      voters[${node}] = 0; won[${node}] = won[${node}] | 1 << term[${node}]; timer[${node}] = 0; ${tellOthers(node, "leader")}
    :: else fi`;
  const handler = ({ to, from, type, term }: (typeof letters)[number]): string => {
    const body =
      type === "vote"
        ? `if :: voters[${to}] -> ${count(to, from)} :: else fi`
        : type === "leader"
          ? `voters[${to}] = 0; timer[${to}] = 0`
          : `if :: voted[${to}] == 0 || voted[${to}] == ${from + 1} -> voted[${to}] = ${from + 1}; vote${to}${from}${term}++ :: else fi`;
    return `if :: term[${to}] < ${term} -> term[${to}] = ${term}; voted[${to}] = 0; voters[${to}] = 0; ${awaitLeader(to)} :: else fi;
    if :: term[${to}] == ${term} -> ${body} :: else fi`;
  };
  const steps = [
    ...upTo(candidates).map(
      (node) =>
        `timer[${node}] -> term[${node}]++; voted[${node}] = ${node + 1}; voters[${node}] = ${1 << node}; ${tellOthers(node, "request")}; ${awaitLeader(node)}`,
    ),
    ...upTo(nodes).map(
      (node) => `crashes < ${crashes} -> crashes++; life[${node}]++; voters[${node}] = 0; ${awaitLeader(node)}`,
    ),
    ...letters.flatMap((letter) => [
      `${letter.name} -> ${letter.name}--; ${handler(letter)}`,
      `${letter.name} && duplicates < ${duplicates} -> duplicates++; ${handler(letter)}`,
      `${letter.name} && drops < ${drops} -> drops++; ${letter.name}--`,
    ]),
  ];
  // SPIN leaves out of the state what is never read, and an actor can read its incarnation.
  return `byte ${["term", "voted", "voters", "won", "timer", "life"].map((field) => `${field}[${nodes}]`).join(", ")};
byte drops, duplicates, crashes, ${letters.map(({ name }) => name).join(", ")};
active proctype all() {
  d_step { assert(life[0] == 0); ${upTo(nodes).map(awaitLeader).join("; ")} };
end: do
  ${steps.map((step) => `:: d_step { ${step} }`).join("\n  ")}
  od
}
`;
}

/** ring-election.ts, with a process and a channel for each node. */
export function ringModel(nodes: number): string {
  return `chan link[${nodes}] = [${nodes}] of { byte };
byte leaders;
hidden byte got;
active [${nodes}] proctype node() {
  byte best;
end: do
  :: d_step { best == 0 -> best = _pid + 1; link[(_pid + ${nodes - 1}) % ${nodes}] ! best }
  :: d_step { link[_pid] ? got;
       if :: got == _pid + 1 -> leaders++; assert(leaders == 1)
       :: else -> got = (got > _pid -> got : _pid + 1);
          if :: got > best -> best = got; link[(_pid + ${nodes - 1}) % ${nodes}] ! best :: else fi
       fi }
  od
}
`;
}
