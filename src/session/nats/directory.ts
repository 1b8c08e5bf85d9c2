// The directory as a NATS key-value bucket, one for each session.
import { setTimeout as sleep } from "node:timers/promises";
import { CoppiceError, messageOf } from "../../errors.js";
import type { DirectoryReply, DirectoryRequest } from "../../protocols/membership/directory.js";
import { parseRecord } from "../../protocols/membership/records.js";
import type { Bucket, Stored } from "../../transport/nats/bucket.js";
import type { Nats } from "../../transport/nats/connect.js";
import { apiCodeOf, isRefusal } from "../../transport/nats/streams.js";

const OPEN_LIMIT_MS = 15_000;
const RETRY_MS = 200;

function replyOf(
  { key, ticket }: DirectoryRequest,
  outcome: "read" | "conflict",
  { revision, text }: Stored,
): DirectoryReply {
  return {
    type: "entry",
    outcome,
    key,
    ticket,
    revision,
    record: text === undefined ? undefined : parseRecord(key, text),
  };
}

export class KvDirectory {
  /** Why the last request failed; empty if it did not. */
  trouble = "";
  failures = 0;
  private reopening = false;

  constructor(
    private readonly nats: Nats,
    readonly bucket: Bucket,
    private readonly replicas: number | undefined,
  ) {}

  /** Keeps trying while a cluster has no leader, or another member is creating the bucket. */
  async open(): Promise<void> {
    const { nats, bucket } = this;
    const giveUp = performance.now() + OPEN_LIMIT_MS;
    for (;;) {
      try {
        return await bucket.open(this.replicas);
      } catch (error) {
        if (performance.now() > giveUp || isRefusal(nats, error)) {
          throw new CoppiceError(
            "UNREACHABLE",
            `cannot open the bucket ${bucket.name} at ${nats.where}: ${messageOf(error)}`,
          );
        }
      }
      await sleep(RETRY_MS);
    }
  }

  /** Resolves to nothing if the servers do not answer: the member asks again. */
  async handle(request: DirectoryRequest): Promise<DirectoryReply | undefined> {
    try {
      const reply = await this.ask(request);
      this.trouble = "";
      return reply;
    } catch (error) {
      if (error instanceof CoppiceError) throw error;
      this.trouble = messageOf(error);
      this.failures++;
      if (apiCodeOf(this.nats, error) === this.nats.jetstream.JetStreamApiCodes.StreamNotFound) this.reopen();
      return undefined;
    }
  }

  private async ask(request: DirectoryRequest): Promise<DirectoryReply> {
    if (request.type === "read") return replyOf(request, "read", await this.bucket.get(request.key));
    const { key, ticket, revision, record } = request;
    const result = await this.bucket.compareAndSet(key, revision, JSON.stringify(record));
    if (typeof result !== "number") return replyOf(request, "conflict", result);
    return { type: "entry", outcome: "written", key, ticket, revision: result, record };
  }

  /** The servers have lost their storage. The members restore the records from their own copies. */
  private async reopen(): Promise<void> {
    if (this.reopening) return;
    this.reopening = true;
    await this.bucket.open(this.replicas).catch((error) => {
      this.trouble = messageOf(error);
    });
    this.reopening = false;
  }
}
