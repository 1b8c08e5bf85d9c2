// A key-value bucket whose compare-and-set has one winner on every server.
//
// Before 2.9.21, a replicated stream checks a key's expected revision before the write goes through Raft, so all the
// writes in flight pass. The expected sequence of the whole stream is checked afterwards. A write therefore names both.
// A key that is written back to back could then shut the others out, so a writer that keeps losing asks for a turn.
import { setTimeout as sleep } from "node:timers/promises";
import type { StreamInfo } from "@nats-io/jetstream";
import type { Nats } from "./connect.js";
import { ensureStream, isConflict, SAFE_REPLICAS } from "./streams.js";

const RESERVED_BYTES = 4 * 2 ** 20;
/** A write's headers count towards `max_payload`. */
const HEADER_BYTES = 128;
/** How often a write is tried again because another key was written first, and the longest pause before it is. */
const ATTEMPTS = 16;
const BACK_OFF_MS = 10;
/** The longest that a write waits while another key has its turn. */
const MAX_YIELD_MS = 400;

/** A key that was never written has revision 0, and one that was deleted has no text. */
export interface Stored {
  readonly revision: number;
  readonly text: string | undefined;
}

/** A bucket keeps one message for each key, so the first and the last are each their key's latest. */
function showsLatest({ config, state }: StreamInfo, revision: number): boolean {
  return (
    revision === state.last_seq || (revision === state.first_seq && revision > 0 && config.max_msgs_per_subject === 1)
  );
}

export class Bucket {
  /** How many servers store it, as last seen. */
  replicas = 0;
  private readonly stream: string;
  private readonly prefix: string;
  /** The revision of the last write from here, if the stream may still end with it. */
  private lastWritten = -1;
  private turn = { key: "", until: 0 };

  /** Writers ask each other for turns on `turnSubject`. */
  constructor(
    private readonly nats: Nats,
    readonly name: string,
    private readonly turnSubject: string,
  ) {
    this.stream = `KV_${name}`;
    this.prefix = `$KV.${name}.`;
    nats.connection.subscribe(turnSubject, {
      callback: (error, message): void => {
        if (error) return;
        const [key, forMs] = message.string().split(" ");
        this.turn = { key, until: performance.now() + Number(forMs) };
      },
    });
  }

  /** The longest value that the server takes. */
  get maxBytes(): number {
    return (this.nats.connection.info?.max_payload ?? Number.POSITIVE_INFINITY) - HEADER_BYTES;
  }

  /** Makes it if it is not there: on file storage, with no expiry, and by default on three servers if there are three. */
  async open(replicas: number | undefined): Promise<void> {
    const { StorageType, DiscardPolicy } = this.nats.jetstream;
    const config = {
      name: this.stream,
      subjects: [`${this.prefix}>`],
      storage: StorageType.File,
      discard: DiscardPolicy.New,
      max_msgs_per_subject: 1,
      allow_rollup_hdrs: true,
      num_replicas: replicas ?? SAFE_REPLICAS,
    };
    const info = await ensureStream(this.nats, config, {
      exactReplicas: replicas !== undefined,
      bytes: RESERVED_BYTES,
    });
    this.replicas = info.config.num_replicas;
  }

  /** From the stream's leader. A direct read could be answered by any replica, however far behind it is. */
  async get(key: string): Promise<Stored> {
    const message = await this.nats.manager.streams.getMessage(this.stream, { last_by_subj: this.prefix + key });
    return { revision: message?.seq ?? 0, text: message?.header.get("KV-Operation") ? undefined : message?.string() };
  }

  /** Resolves to the new revision, or to what stood in the way. If it rejects, the write may or may not have been made. */
  async compareAndSet(key: string, revision: number, text: string): Promise<number | Stored> {
    await this.yieldTurn(key);
    // A key's only writer needs one round trip, since the stream ends with its last write.
    if (revision === this.lastWritten) {
      const written = await this.write(key, revision, revision, text);
      if (written) return written;
    }
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const began = performance.now();
      const info = await this.nats.manager.streams.info(this.stream);
      this.replicas = info.config.num_replicas;
      // After a loss of storage the revision may belong to another key, so only the first attempt trusts it.
      const current = attempt === 1 && showsLatest(info, revision) ? undefined : await this.get(key);
      if (current && current.revision !== revision) return current;
      const written = await this.write(key, revision, info.state.last_seq, text);
      if (written) return written;
      if (attempt > 1)
        this.nats.connection.publish(this.turnSubject, `${key} ${2 * (performance.now() - began + BACK_OFF_MS)}`);
      await sleep(Math.random() * BACK_OFF_MS);
    }
    throw new Error(`other keys were written first, ${ATTEMPTS} times`);
  }

  private async yieldTurn(key: string): Promise<void> {
    const giveUp = performance.now() + MAX_YIELD_MS;
    while (this.turn.key !== key && performance.now() < Math.min(this.turn.until, giveUp)) await sleep(BACK_OFF_MS);
  }

  /** Resolves to the new revision, or to 0 if the key or the stream is not as expected. */
  private async write(key: string, lastSubjectSequence: number, lastSequence: number, text: string): Promise<number> {
    const { manager, domain } = this.nats;
    // A leaf node passes no `$KV` subject to another domain.
    const subject = (domain ? `$JS.${domain}.API.` : "") + this.prefix + key;
    this.lastWritten = -1;
    try {
      const { seq } = await manager
        .jetstream()
        .publish(subject, text, { expect: { lastSequence, lastSubjectSequence } });
      this.lastWritten = seq;
      return seq;
    } catch (error) {
      if (isConflict(this.nats, error)) return 0;
      throw error;
    }
  }
}
