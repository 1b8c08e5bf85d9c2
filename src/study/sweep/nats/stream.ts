import type { Nats } from "../../../transport/nats/connect.js";
import { ensureStream } from "../../../transport/nats/streams.js";
import { SILENCE_MS, STREAM, subjects } from "./messages.js";

/** The server clears away what a killed sweep left. A live one puts back anything that it still needs. */
const ABANDONED_MS = 7 * 24 * 3_600_000;
/** Only the jobs that workers are about to take are queued. */
const RESERVED_BYTES = 32 * 2 ** 20;

/** One sweep's part of the work queue that all sweeps share. The queue itself is made by the first look at it. */
export class JobStream {
  constructor(
    private readonly nats: Nats,
    private readonly sweep: string,
  ) {}

  private async create(): Promise<void> {
    const { core, jetstream } = this.nats;
    const config = {
      name: STREAM,
      subjects: [subjects.jobs("*")],
      retention: jetstream.RetentionPolicy.Workqueue,
      discard: jetstream.DiscardPolicy.New,
      max_age: core.nanos(ABANDONED_MS),
      num_replicas: 1,
    };
    await ensureStream(this.nats, config, { exactReplicas: true, bytes: RESERVED_BYTES });
    await this.nats.manager.consumers.add(STREAM, {
      durable_name: this.sweep,
      filter_subject: subjects.jobs(this.sweep),
      ack_policy: jetstream.AckPolicy.Explicit,
      ack_wait: core.nanos(SILENCE_MS),
      inactive_threshold: core.nanos(ABANDONED_MS),
      max_ack_pending: -1,
      max_waiting: 1 << 16,
    });
  }

  async publish(job: Uint8Array): Promise<void> {
    await this.nats.manager.jetstream().publish(subjects.jobs(this.sweep), job);
  }

  /** The jobs that are queued or being worked on. If the server has no queue, or has lost it, it is made. */
  async held(): Promise<number> {
    try {
      const { num_pending, num_ack_pending } = await this.nats.manager.consumers.info(STREAM, this.sweep);
      return num_pending + num_ack_pending;
    } catch (error) {
      if (!(error instanceof this.nats.jetstream.JetStreamApiError && error.status === 404)) throw error;
      await this.create();
      return 0;
    }
  }

  async remove(): Promise<void> {
    await Promise.all([
      this.nats.manager.consumers.delete(STREAM, this.sweep),
      this.nats.manager.streams.purge(STREAM, { filter: subjects.jobs(this.sweep) }),
    ]);
  }
}
