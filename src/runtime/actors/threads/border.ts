import type { DefinedActor } from "../../../model/actor.js";
import type { ActorSetup } from "../../../model/actors/setup.js";

/** What `run.cluster` tells of this process. */
export interface ClusterPlace {
  readonly index: number;
  readonly count: number;
  /** How often this index has been started before. */
  readonly incarnation: number;
  /** The index of the process that runs an actor. */
  processOf(id: number): number;
}

/** This process's part in a run that is split over several. */
export interface Site {
  readonly index: number;
  readonly count: number;
  /** How often this process has been started before. */
  readonly incarnation: number;
  /** How often its nodes threw before this start. They start with the sum of the two, which none of them has had. */
  readonly failures: number;
  /** By node: the process that runs it. */
  readonly owners: Int32Array;
  /** By node: the durable keys that an earlier incarnation saved. */
  readonly restored: ReadonlyMap<number, object>;
}

/** What a border asks of its run. Mail is as in a mailbox: `from` is an id or a mark. */
export interface Inland {
  deliver(to: number, from: number, payload: unknown): void;
  request(id: number, mark: number, input: unknown, options: undefined): Promise<unknown>;
  /** Calls back once the threads have room for more mail. */
  whenRoom(then: () => void): void;
  /** Handlers may run for this long from now, unless it is called again. */
  permit(forMs: number): void;
  fail(error: unknown): void;
}

/** Takes the durable keys of the nodes that have run in a batch, between its `begin` and its `commit`. */
export interface Store {
  /** While it is true, all that the actors show the world goes through `hold`, to wait for what it depends on. */
  readonly holding: boolean;
  hold(action: () => void, bytes: number): void;
  /** A node has thrown, and nothing of its next incarnation may show until that is stored. */
  noteFailure(): void;
  begin(): void;
  save(node: number, durable: object): void;
  commit(): void;
}

/** How a run reaches the other processes, from the main thread. */
export interface Border {
  readonly site: Site;
  readonly store: Store;
  attach(run: Inland): void;
  /** An actor answers `LINK_RESET` with the same, before it sends anything that is meant for the new link. */
  send(to: number, from: number, payload: unknown): void;
  request(id: number, mark: number, input: unknown): Promise<unknown>;
  /** A promise, while the link that leads to an actor is full. */
  room(id: number): Promise<void> | undefined;
  /** An actor of this process has stopped. */
  noteEnd(id: number): void;
  /** A promise, while anything has yet to be stored or acknowledged. */
  settled(): Promise<void> | undefined;
  /** Halts the handlers, and gives what is under way some time to arrive. */
  finish(): Promise<void>;
  close(): Promise<void>;
}

export interface BorderRequest {
  readonly actor: DefinedActor;
  readonly setup: ActorSetup;
  readonly mailBudgetMb: number;
  readonly signal: AbortSignal | undefined;
}

/** The process that runs an actor, which for a spawned one is that of its parent. */
export function processOf(id: number, nodes: number, { owners, count }: Site): number {
  return id < nodes ? owners[id] : (id - nodes) % powerOfTwoFrom(count);
}

export function powerOfTwoFrom(count: number): number {
  return 2 ** Math.ceil(Math.log2(count));
}
