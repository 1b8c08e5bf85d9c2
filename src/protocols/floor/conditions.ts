import type { ActorSystem } from "../../model/actor.js";

/** A node's latest grant of one resource. */
export interface Turn {
  /** How many it has had. */
  readonly nth: number;
  readonly request: number;
  readonly fence: number;
  /** What it read from the meter's counter. */
  readonly counter: number;
  held: boolean;
}

/** What a node's client keeps, beside the algorithm's own keys. */
export interface ClientState {
  readonly client: {
    requests: number;
    grants: number;
    /** By resource. */
    readonly turns: (Turn | undefined)[];
  };
}

type System = ActorSystem<ClientState>;

// These run after every step and look at every node, so they make one pass and no lists.

function oneHolder(system: System): boolean {
  const isHeld: boolean[] = [];
  for (const { client } of system.states()) {
    for (let resource = 0; resource < client.turns.length; resource++) {
      if (!client.turns[resource]?.held) continue;
      if (isHeld[resource]) return false;
      isHeld[resource] = true;
    }
  }
  return true;
}

/** Each holder's fence is above that of every other node's latest turn. */
function fencesRise(system: System): boolean {
  const resources = system.params.resources as number;
  const [held, highestOther] = [Infinity, -Infinity].map((bound) => new Array<number>(resources).fill(bound));
  for (const { client } of system.states()) {
    for (let resource = 0; resource < client.turns.length; resource++) {
      const turn = client.turns[resource];
      if (turn?.held && held[resource] === Infinity) held[resource] = turn.fence;
      else if (turn && turn.fence > highestOther[resource]) highestOther[resource] = turn.fence;
    }
  }
  return held.every((fence, resource) => fence > highestOther[resource]);
}

function grants(system: System): number {
  return system.sum(({ client }) => client.grants);
}

/** What every floor-control algorithm is held to, and what it reports. */
export const floorConditions = {
  always: {
    oneHolder,
    fencesRise,
    onlyWhenAsked: (system: System): boolean => system.states().every(({ client }) => client.grants <= client.requests),
  },
  atEnd: {
    allServed: (system: System): boolean => system.every(({ client }) => client.grants === client.requests),
  },
  outputs: {
    grants,
    messagesPerGrant: (system: System): number => system.messages / Math.max(1, grants(system)),
  },
};
