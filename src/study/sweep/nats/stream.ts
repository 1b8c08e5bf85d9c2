import type { JetStreamManager } from "@nats-io/jetstream";
import type { Nats } from "../../../transport/nats/connect.js";
import { SILENCE_MS, STREAM, subjects } from "./messages.js";

/** The server clears away what a killed sweep left. A live one puts back anything that it still needs. */
const ABANDONED_MS = 7 * 24 * 3_600_000;
const STREAM_NAME_IN_USE = 10058;
/** A cluster is between leaders, or the server of the stream or the consumer is down. */
const OUTAGES = [10008, 10118, 10119];

/** Whether the server has refused, as for a full disk, and will again. Any other failure may pass. */
export function isRefusal({ jetstream, core }: Nats, error: unknown): boolean {
  if (error instanceof jetstream.JetStreamApiError) return !OUTAGES.includes(error.code);
  return error instanceof Error && error.cause instanceof core.PermissionViolationError;
}

/** One sweep's part of the work queue that all sweeps share. */
export class JobStream {
  private constructor(
    private readonly nats: Nats,
    private readonly manager: JetStreamManager,
    private readonly sweep: string,
  ) {}

  /** The queue itself is made by the first look at it. */
  static async open(nats: Nats, sweep: string): Promise<JobStream> {
    return new JobStream(nats, await nats.jetstream.jetstreamManager(nats.connection, { checkAPI: false }), sweep);
  }

  private async create(): Promise<void> {
    const { core, jetstream } = this.nats;
    const retention = jetstream.RetentionPolicy.Workqueue;
    await this.manager.streams
      .add({ name: STREAM, subjects: [subjects.jobs("*")], retention, max_age: core.nanos(ABANDONED_MS) })
      .catch((error: unknown) => {
        // An operator may have made the stream beforehand, with replicas or limits.
        if (!(error instanceof jetstream.JetStreamApiError && error.code === STREAM_NAME_IN_USE)) throw error;
      });
    await this.manager.consumers.add(STREAM, {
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
    await this.manager.jetstream().publish(subjects.jobs(this.sweep), job);
  }

  /** The jobs that are queued or being worked on. If the server has no queue, or has lost it, it is made. */
  async held(): Promise<number> {
    try {
      const { num_pending, num_ack_pending } = await this.manager.consumers.info(STREAM, this.sweep);
      return num_pending + num_ack_pending;
    } catch (error) {
      if (!(error instanceof this.nats.jetstream.JetStreamApiError && error.status === 404)) throw error;
      await this.create();
      return 0;
    }
  }

  async remove(): Promise<void> {
    await Promise.all([
      this.manager.consumers.delete(STREAM, this.sweep),
      this.manager.streams.purge(STREAM, { filter: subjects.jobs(this.sweep) }),
    ]);
  }
}
