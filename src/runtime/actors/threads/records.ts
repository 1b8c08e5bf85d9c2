// A record on a router link is three words (its kind, a subject and a sender) and then one encoded value.
export const HEADER_WORDS = 3;

/** To a shard, where the subject is a slot. The sender is an actor's id, or one of the mailbox's marks. */
export const MAIL = 0;
/** The next string or object shape of this link. */
export const STRING = 1;
export const SHAPE = 2;

// To the main thread, where the subject is an actor's id.
export const EVENT = 3;
export const FAILURE = 4;
export const DROPPED = 5;
/** The subject counts inputs that have been handled, and the value says whether the shard is congested. */
export const PROGRESS = 6;
