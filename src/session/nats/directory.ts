// The directory as a NATS key-value bucket: one for each session, on file storage, with no expiry.
import type { KV } from "@nats-io/kv";
import { CoppiceError, messageOf } from "../../errors.js";
import type { DirectoryReply, DirectoryRequest } from "../../protocols/membership/directory.js";
import { type Entry, type Key, parseRecord, type Records } from "../../protocols/membership/records.js";
import type { Nats } from "../../transport/nats/connect.js";

const SAFE_REPLICAS = 3;
const REQUEST_LIMIT_MS = 2000;
const OPEN_LIMIT_MS = 15_000;
const RETRY_MS = 200;
const NOT_ENABLED_FOR_ACCOUNT = 10039;

export class KvDirectory {
  /** What last went wrong, for the error of a member that cannot join. */
  trouble = "";
  private readonly nats: Nats;
  private readonly name: string;
  private readonly replicas: number;
  private bucket!: KV;
  private reopening = false;

  constructor(nats: Nats, name: string, replicas: number | undefined) {
    const { info } = nats.connection;
    const servers = Math.max(nats.connection.getServers().length, info?.connect_urls?.length ?? 0);
    this.nats = nats;
    this.name = name;
    this.replicas = replicas ?? (info?.cluster && servers >= SAFE_REPLICAS ? SAFE_REPLICAS : 1);
  }

  /** Keeps trying while a cluster has no leader, or another member is creating the bucket. */
  async open(): Promise<void> {
    const giveUp = performance.now() + OPEN_LIMIT_MS;
    for (;;) {
      try {
        return await this.create();
      } catch (error) {
        if (performance.now() > giveUp || this.isFinal(error)) {
          throw new CoppiceError(
            "UNREACHABLE",
            `cannot open the bucket ${this.name} at ${this.nats.where}: ${messageOf(error)}`,
          );
        }
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Resolves to nothing if the servers do not answer: the member asks again. */
  async handle(request: DirectoryRequest): Promise<DirectoryReply | undefined> {
    const { key, ticket } = request;
    try {
      const written = request.type === "write" && (await this.write(key, request));
      const outcome = request.type === "read" ? "read" : written ? "written" : "conflict";
      return { type: "entry", outcome, key, ticket, ...(written || (await this.read(key))) };
    } catch (error) {
      if (error instanceof CoppiceError) throw error;
      this.trouble = messageOf(error);
      if (this.codeOf(error) === this.nats.jetstream.JetStreamApiCodes.StreamNotFound) this.reopen();
      return undefined;
    }
  }

  private async create(): Promise<void> {
    const { connection, jetstream, kv } = this.nats;
    const client = jetstream.jetstream(connection, { timeout: REQUEST_LIMIT_MS });
    // Direct reads may be answered by any replica, however far behind it is.
    const options = { history: 1, storage: jetstream.StorageType.File, replicas: this.replicas, allow_direct: false };
    this.bucket = await new kv.Kvm(client).create(this.name, options);
  }

  /** The servers have lost their storage. The members restore the records from their own copies. */
  private async reopen(): Promise<void> {
    if (this.reopening) return;
    this.reopening = true;
    await this.create().catch((error) => {
      this.trouble = messageOf(error);
    });
    this.reopening = false;
  }

  private async read(key: Key): Promise<Entry<Records[Key]>> {
    const entry = await this.bucket.get(key);
    return {
      revision: entry?.revision ?? 0,
      record: entry?.operation === "PUT" ? parseRecord(key, entry.string()) : undefined,
    };
  }

  private async write(key: Key, { revision, record }: Entry<Records[Key]>): Promise<Entry<Records[Key]> | false> {
    try {
      return { revision: await this.bucket.put(key, JSON.stringify(record), { previousSeq: revision }), record };
    } catch (error) {
      const { StreamWrongLastSequence, StreamWrongLastSequenceUnknown } = this.nats.jetstream.JetStreamApiCodes;
      const code = this.codeOf(error);
      if (code === StreamWrongLastSequence || code === StreamWrongLastSequenceUnknown) return false;
      throw error;
    }
  }

  private codeOf(error: unknown): number | undefined {
    return error instanceof this.nats.jetstream.JetStreamApiError ? error.code : undefined;
  }

  private isFinal(error: unknown): boolean {
    const { core } = this.nats;
    const refused = [error, (error as Error).cause].some((cause) => cause instanceof core.PermissionViolationError);
    return (
      refused ||
      (!this.nats.connection.info?.cluster && this.replicas > 1) ||
      this.codeOf(error) === NOT_ENABLED_FOR_ACCOUNT
    );
  }
}
