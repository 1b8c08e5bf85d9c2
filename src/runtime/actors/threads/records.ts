// A record on a router link is three words (its kind, a subject and a sender) and then one encoded value.
export const HEADER_WORDS = 3;
/** A subject is any safe integer. What its word cannot hold goes above this many bits of the kind's. */
export const KIND_BITS = 4;

export function kindAt(words: Int32Array, at: number): number {
  return words[at] & ((1 << KIND_BITS) - 1);
}

export function subjectAt(words: Int32Array, at: number): number {
  const high = words[at] >> KIND_BITS;
  return high === 0 ? words[at + 1] : high * 2 ** 31 + words[at + 1];
}

/** The subject is a node's slot or a spawned actor's id. The sender is an actor's id, or one of the mailbox's marks. */
export const MAIL = 0;
/** The next string or object shape of this link. */
export const STRING = 1;
export const SHAPE = 2;
/** To a shard: the subject is a new actor's id, the sender its kind's index, and the value its config. */
export const SPAWN = 3;

// To the main thread, where the subject is an actor's id.
export const EVENT = 4;
export const FAILURE = 5;
/** The value is the mail and its sender. */
export const DROPPED = 6;
/** The value is the effect's number, name and input. */
export const EFFECT = 7;
export const SAVE = 8;
export const COMMIT = 9;
/** The subject counts inputs that have been handled, and the value says whether the shard is congested. */
export const PROGRESS = 10;
/** The subject is the number of one of the application's requests. */
export const REPLY = 11;
export const REFUSAL = 12;
/** With other processes: a durable node is about to run, and an actor has stopped. */
export const BEGIN = 13;
export const ENDED = 14;
/** To another process: the sender is a mark, and the value is the request's number and input. */
export const REQUEST = 15;
