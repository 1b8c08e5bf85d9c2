// Each index has a stream, which holds its claim and its durable state. Every write names the sequence number that the
// stream must end with, so once a successor has written its claim, nothing from the process before it is accepted.
//
// Each message also names the last whole entry before it, and the state is read back along that chain. A consumer would
// be quicker, but that of NATS 2.9 skips messages in such a stream, and a chain shows when anything is missing.
import { randomUUID } from "node:crypto";
import type { StoredMsg } from "@nats-io/jetstream";
import { CoppiceError } from "../errors.js";
import { wallMs } from "../runtime/clock.js";
import type { Nats } from "../transport/nats/connect.js";
import { apiCodeOf, ensureStream, isConflict, persevere, SAFE_REPLICAS } from "../transport/nats/streams.js";
import type { Manifest } from "./manifest.js";

export const FORMAT = 1;
const RESERVED_BYTES = 256 * 2 ** 20;
const HEADER_ROOM = 512;
/** Tells a write whose answer was lost from another process's. */
const WRITE_HEADER = "Coppice-Write";
/** As in "2/3", for an entry that is too long for one message. */
const PART_HEADER = "Coppice-Part";
/** The sequence number at which the last whole entry ends, or 0 if nothing earlier is needed. */
const PREVIOUS_HEADER = "Coppice-Previous";
/** Servers that are starting may not know of a stream yet. */
const MISSING_MS = 10_000;

export interface ClaimRecord {
  readonly format: number;
  readonly incarnation: number;
  /** How often nodes have thrown under this index, in all its incarnations. It is left out until one has. */
  readonly failures?: number;
  /** Names the process on its links. It follows the wall clock, so it rises even if the stream was emptied. */
  readonly epoch: number;
  /** 0 once the process has closed. */
  readonly leaseMs: number;
  /** Whether the stream may hold durable state. */
  readonly stores: boolean;
  readonly manifest: Manifest;
}

export interface LogEnd {
  readonly sequence: number;
  /** Where the last whole entry ends, or 0. */
  readonly lastEntry: number;
  readonly claim: ClaimRecord | undefined;
}

/** An entry is read back whole or not at all. One that is `complete` replaces all those before it. */
export interface Entry {
  readonly bytes: Uint8Array;
  readonly complete: boolean;
}

/** All that a stream should hold. */
export interface Contents {
  readonly claim: ClaimRecord;
  readonly state: Uint8Array | undefined;
}

/** The indices that have ever been claimed under a name. */
export async function claimedIndices(nats: Nats, token: string): Promise<number[]> {
  return persevere(nats, "list the streams", async () => {
    const indices: number[] = [];
    for await (const name of nats.manager.streams.names(`coppice.actors.${token}.log.*.*`)) {
      const index = name.match(`^coppice-actors-${token}-(\\d+)$`)?.[1];
      if (index) indices.push(Number(index));
    }
    return indices;
  });
}

export class ProcessLog {
  readonly stream: string;
  /** The sequence number of the last write from here. */
  private sequence = 0;
  private lastEntry = 0;
  /** Gets the time at which each accepted write was sent, by both clocks. */
  onWritten: (sentAt: number, sentAtWall: number) => void = (): void => {};
  /** Asked when the stream ends elsewhere than it should. It gives nothing if the stream is now another's. */
  mend: ((end: LogEnd) => Contents | undefined) | undefined;
  private readonly prefix: string;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly nats: Nats,
    token: string,
    index: number,
  ) {
    this.stream = `coppice-actors-${token}-${index}`;
    this.prefix = `coppice.actors.${token}.log.${index}.`;
  }

  async open(replicas: number | undefined): Promise<void> {
    const { nats, stream, prefix } = this;
    const { StorageType, DiscardPolicy } = nats.jetstream;
    const config = {
      name: stream,
      subjects: [`${prefix}*`],
      storage: StorageType.File,
      discard: DiscardPolicy.New,
      allow_rollup_hdrs: true,
      num_replicas: replicas ?? SAFE_REPLICAS,
    };
    await persevere(nats, `open the stream ${stream}`, async () => {
      const needs = { exactReplicas: replicas !== undefined, bytes: RESERVED_BYTES };
      const { state } = await ensureStream(nats, config, needs);
      // An old server takes an expected sequence of 0 for none, so the stream begins with a message that is kept once.
      if (state.last_seq === 0) await nats.manager.jetstream().publish(`${prefix}first`, "", { msgID: "first" });
    });
  }

  end(): Promise<LogEnd> {
    const { nats, stream, prefix } = this;
    return persevere(nats, `read the stream ${stream}`, async () => {
      const { last_seq: sequence, messages } = (await nats.manager.streams.info(stream)).state;
      const last = messages > 0 ? await nats.manager.streams.getMessage(stream, { seq: sequence }) : undefined;
      if (last === null) throw new Error("its last message is missing");
      const message = await nats.manager.streams.getMessage(stream, { last_by_subj: `${prefix}claim` });
      const claim = message?.json<ClaimRecord>();
      if (claim && claim.format !== FORMAT) {
        throw new CoppiceError("MISMATCH", `the stream ${stream} was written by a later version of Coppice`);
      }
      const [part, parts] = last?.header.get(PART_HEADER).split("/") ?? [];
      return {
        sequence,
        claim,
        lastEntry: part && part === parts ? sequence : Number(last?.header.get(PREVIOUS_HEADER) ?? 0),
      };
    });
  }

  /** The next write is to follow this end. */
  continueFrom({ sequence, lastEntry }: LogEnd): void {
    this.sequence = sequence;
    this.lastEntry = lastEntry;
  }

  /** Resolves to whether it was accepted, as the next method does. It replaces the claim before it. */
  writeClaim(claim: ClaimRecord): Promise<boolean> {
    return this.inTurn(() => this.putClaim(claim));
  }

  /** The entry is made in its turn, so that it is no older than a state that was written to mend the stream. */
  append(makeEntry: () => Entry): Promise<boolean> {
    return this.inTurn(() => this.putEntry(makeEntry()));
  }

  /** The entries that make up the state, oldest first. */
  async entries(): Promise<Uint8Array[]> {
    const entries: Uint8Array[] = [];
    for (let end = this.lastEntry; end > 0; ) {
      const { data, header } = await this.read(end);
      const parts = [data];
      const count = Number.parseInt(header.get(PART_HEADER), 10);
      while (parts.length < count) parts.push((await this.read(end - parts.length)).data);
      entries.push(Buffer.concat(parts.reverse()));
      end = Number(header.get(PREVIOUS_HEADER));
    }
    return entries.reverse();
  }

  private async read(seq: number): Promise<StoredMsg> {
    const { nats, stream } = this;
    const message = await persevere(nats, `read the stream ${stream}`, () =>
      nats.manager.streams.getMessage(stream, { seq }),
    );
    if (message) return message;
    const advice = "the stream must have no limit that discards messages";
    throw new CoppiceError("BAD_FILE", `durable state is missing from the stream ${stream}, at ${seq}: ${advice}`);
  }

  private inTurn(write: () => Promise<boolean>): Promise<boolean> {
    const written = this.writing.then(async () => {
      while (!(await write())) if (!(await this.rewrite())) return false;
      return true;
    });
    this.writing = written.catch(() => {});
    return written;
  }

  private async rewrite(): Promise<boolean> {
    if (!this.mend || (await this.isMissing())) return false;
    const end = await this.end();
    // An old server would take that for no condition at all.
    const contents = end.sequence > 0 && this.mend(end);
    if (!contents) return false;
    this.continueFrom(end);
    const { claim, state } = contents;
    return (
      ((await this.putClaim(claim)) && (!state || (await this.putEntry({ bytes: state, complete: true })))) ||
      this.rewrite()
    );
  }

  private putClaim(claim: ClaimRecord): Promise<boolean> {
    return this.write("claim", JSON.stringify(claim), this.lastEntry, ["Nats-Rollup", "sub"]);
  }

  private async putEntry({ bytes, complete }: Entry): Promise<boolean> {
    const { connection, manager } = this.nats;
    const room = (connection.info?.max_payload ?? 2 ** 20) - HEADER_ROOM;
    const parts = Math.ceil(bytes.length / room);
    const first = this.sequence + 1;
    for (let part = 1; part <= parts; part++) {
      const piece = bytes.subarray((part - 1) * room, part * room);
      const previous = complete && part === parts ? 0 : this.lastEntry;
      if (!(await this.write("state", piece, previous, [PART_HEADER, `${part}/${parts}`]))) return false;
    }
    this.lastEntry = this.sequence;
    // If it fails, the next one removes these entries too.
    if (complete) manager.streams.purge(this.stream, { filter: `${this.prefix}state`, seq: first }).catch(() => {});
    return true;
  }

  /** Tries for as long as the servers are out of reach. */
  private write(kind: string, data: string | Uint8Array, previous: number, header: [string, string]): Promise<boolean> {
    const { nats, stream, sequence } = this;
    const id = randomUUID();
    let missingSince: number | undefined;
    const attempt = async (): Promise<boolean> => {
      const headers = nats.core.headers();
      headers.set(WRITE_HEADER, id);
      headers.set(PREVIOUS_HEADER, String(previous));
      headers.set(...header);
      const [sentAt, sentAtWall] = [performance.now(), wallMs()];
      try {
        const expect = { lastSequence: sequence };
        this.sequence = (await nats.manager.jetstream().publish(this.prefix + kind, data, { headers, expect })).seq;
        this.onWritten(sentAt, sentAtWall);
        return true;
      } catch (error) {
        if (isConflict(nats, error)) return this.adopt(id, sequence + 1);
        missingSince = (await this.isMissing()) ? (missingSince ?? sentAt) : undefined;
        if (sentAt - (missingSince ?? sentAt) < MISSING_MS) throw error;
        return false;
      }
    };
    return persevere(nats, `write to the stream ${stream}`, attempt, Number.POSITIVE_INFINITY);
  }

  /** Whether an earlier attempt made the write, although no answer came. */
  private async adopt(id: string, seq: number): Promise<boolean> {
    const { streams } = this.nats.manager;
    const { state } = await streams.info(this.stream);
    if (state.last_seq === seq - 1) throw new Error("an earlier attempt is still under way");
    const message = await streams.getMessage(this.stream, { seq });
    if (message?.header.get(WRITE_HEADER) !== id) return false;
    this.sequence = seq;
    return true;
  }

  private isMissing(): Promise<boolean> {
    const { nats } = this;
    return nats.manager.streams.info(this.stream).then(
      () => false,
      (error) => apiCodeOf(nats, error) === nats.jetstream.JetStreamApiCodes.StreamNotFound,
    );
  }
}
