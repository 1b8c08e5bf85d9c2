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

function forEachResource(system: System, test: (turns: Turn[]) => boolean): boolean {
  const states = system.states();
  for (let resource = 0; resource < (system.params.resources as number); resource++) {
    if (!test(states.flatMap(({ client }) => client.turns[resource] ?? []))) return false;
  }
  return true;
}

function holderHasHighestFence(turns: readonly Turn[]): boolean {
  const holder = turns.find(({ held }) => held);
  return !holder || turns.every((turn) => turn === holder || turn.fence < holder.fence);
}

function grants(system: System): number {
  return system.sum(({ client }) => client.grants);
}

/** What every floor-control algorithm is held to, and what it reports. */
export const floorConditions = {
  always: {
    oneHolder: (system: System): boolean =>
      forEachResource(system, (turns) => turns.filter(({ held }) => held).length <= 1),
    fencesRise: (system: System): boolean => forEachResource(system, holderHasHighestFence),
    onlyWhenAsked: (system: System): boolean => system.every(({ client }) => client.grants <= client.requests),
  },
  atEnd: {
    allServed: (system: System): boolean => system.every(({ client }) => client.grants === client.requests),
  },
  outputs: {
    grants,
    messagesPerGrant: (system: System): number => system.messages / Math.max(1, grants(system)),
  },
};
