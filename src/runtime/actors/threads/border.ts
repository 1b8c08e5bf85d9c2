/** This process's part in a run that is split over several. */
export interface Site {
  readonly index: number;
  readonly count: number;
  /** How often this process has been started before. Its nodes start with this incarnation. */
  readonly incarnation: number;
  /** By node: the process that runs it. */
  readonly owners: Int32Array;
  /** By node: the durable keys that an earlier incarnation saved. */
  readonly restored: ReadonlyMap<number, object>;
}

/**
 * How a run reaches the other processes. It is called on the main thread, and answers through the run's `deliver`,
 * `resetLink` and `throttle`.
 */
export interface Border {
  readonly site: Site;
  /** Mail for an actor of another process. It may depend on the saves up to its thread's next commit. */
  send(to: number, from: number, message: unknown): void;
  /** The durable keys of a node whose handlers have run. */
  save(node: number, durable: object): void;
  /** Every save that the thread's sends so far depend on has been given. */
  commit(thread: number): void;
}

/** The process that runs an actor, which for a spawned one is that of its parent. */
export function processOf(id: number, nodes: number, { owners, count }: Site): number {
  return id < nodes ? owners[id] : (id - nodes) % powerOfTwoFrom(count);
}

export function powerOfTwoFrom(count: number): number {
  return 2 ** Math.ceil(Math.log2(count));
}
