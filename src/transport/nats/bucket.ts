// A key-value bucket whose compare-and-set has one winner on every server.
//
// Before 2.9.21, a replicated stream checks a key's expected revision before the write goes through Raft, so all the
// writes in flight pass. The expected sequence of the whole stream is checked afterwards. A write therefore names both.
import { setTimeout as sleep } from "node:timers/promises";
import type { StreamInfo } from "@nats-io/jetstream";
import type { Nats } from "./connect.js";
import { apiCodeOf, ensureStream } from "./streams.js";

const SAFE_REPLICAS = 3;
const RESERVED_BYTES = 4 * 2 ** 20;
/** How often a write is tried again because another key was written first, and the longest pause before it is. */
const ATTEMPTS = 16;
const BACK_OFF_MS = 10;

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

  constructor(
    private readonly nats: Nats,
    readonly name: string,
  ) {
    this.stream = `KV_${name}`;
    this.prefix = `$KV.${name}.`;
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
    const { manager, jetstream, domain } = this.nats;
    const { StreamWrongLastSequence, StreamWrongLastSequenceUnknown } = jetstream.JetStreamApiCodes;
    // A leaf node passes no `$KV` subject to another domain.
    const subject = (domain ? `$JS.${domain}.API.` : "") + this.prefix + key;
    for (let attempt = 1; ; attempt++) {
      const info = await manager.streams.info(this.stream);
      this.replicas = info.config.num_replicas;
      const current = showsLatest(info, revision) ? undefined : await this.get(key);
      if (current && current.revision !== revision) return current;
      try {
        const expect = { lastSequence: info.state.last_seq, lastSubjectSequence: revision };
        return (await manager.jetstream().publish(subject, text, { expect })).seq;
      } catch (error) {
        const code = apiCodeOf(this.nats, error);
        if ((code !== StreamWrongLastSequence && code !== StreamWrongLastSequenceUnknown) || attempt === ATTEMPTS)
          throw error;
      }
      // After a loss of storage, the revision may belong to another key.
      const winner = current ? undefined : await this.get(key);
      if (winner && winner.revision !== revision) return winner;
      await sleep(Math.random() * BACK_OFF_MS);
    }
  }
}
