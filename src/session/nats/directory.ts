// The directory as a NATS key-value bucket, one for each session.
import { CoppiceError, messageOf } from "../../errors.js";
import type { DirectoryReply, DirectoryRequest } from "../../protocols/membership/directory.js";
import { formatRecord, parseRecord } from "../../protocols/membership/records.js";
import type { Bucket, Stored } from "../../transport/nats/bucket.js";
import type { Nats } from "../../transport/nats/connect.js";
import { apiCodeOf, persevere } from "../../transport/nats/streams.js";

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
  private requests = 0;
  /** The number of the latest request that has ended. One from an outage can time out after a later one is answered. */
  private latest = 0;

  constructor(
    private readonly nats: Nats,
    readonly bucket: Bucket,
    private readonly replicas: number | undefined,
  ) {}

  /** Keeps trying while a cluster has no leader, or another member is creating the bucket. */
  open(): Promise<void> {
    return persevere(this.nats, `open the bucket ${this.bucket.name}`, () => this.bucket.open(this.replicas));
  }

  /** Resolves to nothing if the servers do not answer: the member asks again. */
  async handle(request: DirectoryRequest): Promise<DirectoryReply | undefined> {
    const number = ++this.requests;
    try {
      const reply = await this.ask(request);
      this.note(number, "");
      return reply;
    } catch (error) {
      if (error instanceof CoppiceError) throw error;
      this.note(number, messageOf(error));
      this.failures++;
      if (apiCodeOf(this.nats, error) === this.nats.jetstream.JetStreamApiCodes.StreamNotFound) this.reopen();
      return undefined;
    }
  }

  private note(number: number, trouble: string): void {
    if (trouble && number < this.latest) return;
    this.latest = Math.max(this.latest, number);
    this.trouble = trouble;
  }

  private async ask(request: DirectoryRequest): Promise<DirectoryReply> {
    if (request.type === "read") return replyOf(request, "read", await this.bucket.get(request.key));
    const { key, ticket, revision, record } = request;
    const result = await this.bucket.compareAndSet(key, revision, formatRecord(record, this.bucket.maxBytes));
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
