// What a member of a live session and its controller say to each other. These go directly, and not along the tree.
// In each, `epoch` is the number of a roll call.

/** A hold that outlives the loans that led to it. */
export interface HeldName {
  readonly resource: string;
  readonly mode: number;
  readonly round: number;
}

/** A token that the member had lent on when it heard a roll call. */
export interface LentName {
  readonly resource: string;
  readonly borrower: number;
}

/** All earlier loans are void. Each member says what it holds. */
export interface CallMessage {
  readonly type: "call";
  readonly epoch: number;
  /** The controller's process. */
  readonly process: number;
}

/** One page of the answer to a roll call. */
export interface ReportMessage {
  readonly type: "report";
  readonly epoch: number;
  readonly page: number;
  readonly pages: number;
  readonly held: readonly HeldName[];
  readonly lent: readonly LentName[];
  /** The lease that the member wants, and its clock, which anchors the first one. */
  readonly leaseMs: number;
  readonly clock: number;
  /** It would die with the controller, so it has each name recorded before it holds it. */
  readonly records: boolean;
}

export interface KeepAliveMessage {
  readonly type: "keep-alive";
  readonly epoch: number;
  readonly clock: number;
  /** A token may have been lost, so it asks for another roll call. */
  readonly recount: boolean;
  /** It and its answer may be lost, or overtake other messages, without harm. */
  readonly routine: boolean;
}

export interface LeaseMessage {
  readonly type: "lease";
  readonly epoch: number;
  /** Both on the member's clock: when it asked, and when the lease ends. */
  readonly clock: number;
  readonly deadline: number;
  readonly routine: boolean;
}

/** `record` asks for names to be put in the directory, `recorded` says that they are, and `erase` takes them out. */
export interface NamesMessage<Type extends string> {
  readonly type: Type;
  readonly epoch: number;
  readonly resources: readonly string[];
}

/** The holds that the member reported are not its own any more. */
interface DisownMessage {
  readonly type: "disown";
  readonly epoch: number;
}

export type ToController = ReportMessage | KeepAliveMessage | NamesMessage<"record"> | NamesMessage<"erase">;
export type FromController = CallMessage | LeaseMessage | NamesMessage<"recorded"> | DisownMessage;
export type LiveMessage = ToController | FromController;
