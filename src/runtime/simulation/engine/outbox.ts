import type { Wire } from "../../../model/actors/wire.js";

export const OUTBOX_SIZE = 64;

// A letter's words.
export const RECEIVER = 0;
export const SENDER = 1;
export const NUMBER = 2;
export const SLOT = 3;
export const LETTER_WORDS = 4;

/**
 * The messages that the last few handlers sent. Sending is then small enough for a handler to inline, and the delays are
 * drawn in one loop, where their long chains of arithmetic overlap.
 */
export class Outbox {
  size = 0;
  readonly words = new Int32Array(OUTBOX_SIZE * LETTER_WORDS);
  /** When each was sent and, after `addDelays`, when it is due. */
  readonly times = new Float64Array(OUTBOX_SIZE);
  readonly messages: unknown[] = new Array(OUTBOX_SIZE).fill(undefined);

  addDelays(wire: Wire): void {
    const { size, words, times } = this;
    for (let letter = 0; letter < size; letter++) {
      times[letter] += wire.delayOf(words[letter * LETTER_WORDS + SENDER], words[letter * LETTER_WORDS + NUMBER], 0);
    }
  }
}
