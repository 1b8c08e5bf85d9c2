import { CoppiceError } from "../errors.js";
import type { Settled } from "../model/actors/letters.js";
import { packError, unpackError } from "../packed-error.js";
import type { Inland } from "../runtime/actors/threads/border.js";
import { Decoder, Encoder } from "../runtime/actors/threads/codec.js";
import { ENVELOPE, INPUT, LINK_RESET, RESTARTED } from "../runtime/actors/threads/mailbox.js";
import { ENDED, kindAt, MAIL, REPLY, REQUEST, subjectAt } from "../runtime/actors/threads/records.js";
import { RecordQueue } from "../runtime/router/ring.js";
import { Contacts } from "./contacts.js";
import type { Parcel } from "./wire.js";

const PARCEL_WORDS = 1 << 14;
/** How much may be sent that the other process has not taken in. As much again may wait before the link is full. */
const WINDOW_BYTES = 2 ** 21;
const NO_RECORDS = new Uint8Array(0);

export interface PeerOwner {
  readonly run: Inland;
  /** Asks for a call of `flush` soon. */
  schedule(): void;
}

/** All that lasts from one reset of a link to the next. Amounts are in bytes. */
class Stream {
  readonly queue = new RecordQueue();
  readonly encoder = new Encoder(this.queue);
  readonly decoder = new Decoder();
  readonly unsent: Uint8Array[] = [];
  /** The application's requests that wait for an answer, by number. */
  readonly requests = new Map<number, (settled: Settled) => void>();
  sealed = 0;
  sent = 0;
  takenThere = 0;
  received = 0;
  takenHere = 0;
  toldTaken = 0;
  messagesSent = 0;
  messagesHeard = 0;
  requestsMade = 0;
}

/** The actor behind a piece of mail, or the mark for an input. */
function senderOf(from: number, payload: unknown): number {
  if (from === ENVELOPE) return (payload as [number])[0];
  return from === RESTARTED ? (payload as number) : from;
}

/** The mail to and from one other process: in parcels, and no faster than it is taken in. */
export class Peer {
  /** As its last status had it. */
  waitsFor: readonly number[] = [];
  closed = false;
  resets = 0;
  heardAt = performance.now();
  private stream = new Stream();
  /** Datagram links have no resets. */
  private readonly contacts: Contacts | undefined;

  constructor(
    readonly index: number,
    reliable: boolean,
    private readonly owner: PeerOwner,
  ) {
    this.contacts = reliable ? new Contacts() : undefined;
  }

  get unsentBytes(): number {
    const { sealed, sent, queue } = this.stream;
    return sealed - sent + 4 * queue.length;
  }

  get full(): boolean {
    return this.unsentBytes > WINDOW_BYTES;
  }

  /** `from` is an id or a mark, as in a mailbox. */
  send(to: number, from: number, payload: unknown): void {
    const { stream, contacts } = this;
    if (from === LINK_RESET) {
      contacts?.noteResetHandled(payload as number, to);
      return;
    }
    if (from !== INPUT && contacts?.noteSent(senderOf(from, payload), to, stream.messagesSent + 1) === false) return;
    this.write(MAIL, to, from, payload);
    stream.messagesSent++;
  }

  request(id: number, mark: number, input: unknown): Promise<unknown> {
    const { stream } = this;
    return new Promise((resolve, reject) => {
      this.write(REQUEST, id, mark, [++stream.requestsMade, input]);
      stream.requests.set(stream.requestsMade, (settled) =>
        settled.ok ? resolve(settled.value) : reject(unpackError(settled.error)),
      );
    });
  }

  /** An actor here has stopped, so neither process need remember whom it knew. */
  noteEnd(id: number): void {
    for (const other of this.contacts?.forgetOwn(id) ?? []) {
      this.write(ENDED, other, 0, [id, this.stream.messagesHeard]);
    }
  }

  /** Hands over the parcels that the window has room for. */
  flush(transmit: (parcel: Parcel) => void): void {
    const { stream } = this;
    const hand = (records: Uint8Array): void => {
      stream.sent += records.length;
      stream.toldTaken = stream.takenHere;
      transmit({ type: "parcel", taken: stream.takenHere, records });
    };
    while (stream.sent - stream.takenThere < WINDOW_BYTES && this.unsentBytes > 0) {
      if (stream.unsent.length === 0) this.seal();
      hand(stream.unsent.shift() as Uint8Array);
    }
    if (stream.takenHere - stream.toldTaken >= WINDOW_BYTES / 8) hand(NO_RECORDS);
  }

  receive({ taken, records }: Parcel): void {
    const { stream, owner } = this;
    const words = new Int32Array(records.buffer, records.byteOffset, records.length / 4);
    stream.takenThere = taken;
    for (let at = 1; at < words.length; at += words[at - 1] + 1) {
      this.take(kindAt(words, at), subjectAt(words, at), words[at + 2], stream.decoder.decode(words, at));
    }
    stream.received += records.length;
    const { received } = stream;
    owner.run.whenRoom(() => {
      stream.takenHere = Math.max(stream.takenHere, received);
      owner.schedule();
    });
    owner.schedule();
  }

  /** Drops all that is under way, and tells those it concerns, and both ends of these edges. */
  reset(edges: Iterable<readonly [own: number, other: number]>): void {
    const { stream, contacts, owner } = this;
    this.stream = new Stream();
    this.resets++;
    for (const [own, other] of edges) contacts?.note(own, other);
    contacts?.reset((own, other) => owner.run.deliver(own, LINK_RESET, other));
    const error = packError(new CoppiceError("STOPPED", `the link to process ${this.index} was reset`));
    for (const settle of stream.requests.values()) settle({ ok: false, error });
    owner.schedule();
  }

  private take(kind: number, subject: number, from: number, value: unknown): void {
    const { stream, contacts } = this;
    if (kind === MAIL) {
      stream.messagesHeard++;
      if (from !== INPUT) contacts?.note(subject, senderOf(from, value));
      this.owner.run.deliver(subject, from, value);
    } else if (kind === ENDED) contacts?.forgetOther(subject, ...(value as [number, number]));
    else if (kind === REQUEST) void this.answer(subject, from, ...(value as [number, unknown]));
    else if (kind === REPLY) {
      stream.requests.get(subject)?.(value as Settled);
      stream.requests.delete(subject);
    }
  }

  private async answer(id: number, mark: number, number: number, input: unknown): Promise<void> {
    const { stream } = this;
    const settled = await this.owner.run.request(id, mark, input, undefined).then(
      (value): Settled => ({ ok: true, value }),
      (error): Settled => ({ ok: false, error: packError(error) }),
    );
    if (stream === this.stream) this.write(REPLY, number, 0, settled);
  }

  private write(kind: number, subject: number, sender: number, value: unknown): void {
    this.stream.encoder.send(kind, subject, sender, value);
    if (this.stream.queue.length >= PARCEL_WORDS) this.seal();
    this.owner.schedule();
  }

  private seal(): void {
    const { stream } = this;
    const { queue } = stream;
    stream.unsent.push(new Uint8Array(queue.words.slice(queue.start, queue.end).buffer));
    stream.sealed += 4 * queue.length;
    queue.start = 0;
    queue.end = 0;
  }
}
