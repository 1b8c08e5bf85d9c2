export const GROUP_SIZE = 10;

/** The ACP paper's costs of one round in which every node asks, with G = 10 nodes in each of K = N / 10 groups. */
export interface PaperCosts {
  /** 3(N − 1): a request, a reply and an update for each node. */
  readonly unicast: number;
  /** N + 1: each node's request, then one reply and one update by multicast. */
  readonly multicast: number;
  /** G + K: the same as seen by one group and the controller. All groups together still send N + 1. */
  readonly aggregated: number;
}

export function paperCosts(nodes: number): PaperCosts {
  const groups = Math.ceil(nodes / GROUP_SIZE);
  return { unicast: 3 * (nodes - 1), multicast: nodes + 1, aggregated: Math.ceil(nodes / groups) + groups };
}
