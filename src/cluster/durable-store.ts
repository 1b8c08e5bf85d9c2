import { deserialize, serialize } from "node:v8";
import type { Claim } from "./claim.js";
import type { Entry } from "./process-log.js";

/** The log is replaced by one entry of all the state once it is this long, and twice as long as that entry. */
const COMPACT_BYTES = 2 ** 20;
/** Each entry takes a round trip to read back, so it counts as this much more than its contents. */
const ENTRY_BYTES = 4096;
const NODE_BYTES = 8;

/** By node: its durable keys, serialized. */
type States = Map<number, Uint8Array>;

interface Held {
  readonly actions: (() => void)[];
  bytes: number;
}

/**
 * Stores the nodes' durable keys, and holds back whatever may depend on them until they are stored. An entry has all
 * that changed up to the end of a batch of handlers, so what comes back is a state that the process was really in.
 */
export class DurableStore {
  heldBytes = 0;
  private readonly latest: States = new Map();
  private readonly changed: States = new Map();
  /** The saves of the batch under way. */
  private readonly staged = new Map<number, object>();
  private unsavedFailures = 0;
  private inBatch = false;
  private writing = false;
  /** What waits for the end of the batch, and what waits for the next write. */
  private uncommitted: Held = { actions: [], bytes: 0 };
  private committed: Held[] = [];
  private stateBytes = 0;
  private logBytes = 0;

  constructor(
    private readonly claim: Claim,
    private readonly onStored: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  get holding(): boolean {
    return this.inBatch || this.writing;
  }

  async restore(): Promise<Map<number, object>> {
    for (const entry of await this.claim.log.entries()) {
      this.logBytes += ENTRY_BYTES + entry.length;
      for (const [node, bytes] of deserialize(entry) as States) this.note(node, new Uint8Array(bytes));
    }
    return new Map(Array.from(this.latest, ([node, bytes]) => [node, deserialize(bytes)]));
  }

  everything(): Uint8Array {
    return serialize(this.latest);
  }

  begin(): void {
    this.inBatch = true;
  }

  save(node: number, durable: object): void {
    this.staged.set(node, durable);
  }

  noteFailure(): void {
    this.unsavedFailures++;
    if (!this.writing) this.write().catch(this.onFailure);
  }

  hold(action: () => void, bytes: number): void {
    this.uncommitted.actions.push(action);
    this.uncommitted.bytes += bytes;
    this.heldBytes += bytes;
  }

  commit(): void {
    for (const [node, durable] of this.staged) {
      const bytes = serialize(durable);
      const before = this.latest.get(node);
      if (before && bytes.equals(before)) continue;
      this.note(node, bytes);
      this.changed.set(node, bytes);
    }
    this.staged.clear();
    this.inBatch = false;
    this.seal();
    if (!this.writing) this.write().catch(this.onFailure);
  }

  private seal(): void {
    if (this.uncommitted.actions.length === 0) return;
    this.committed.push(this.uncommitted);
    this.uncommitted = { actions: [], bytes: 0 };
  }

  private note(node: number, bytes: Uint8Array): void {
    this.stateBytes += bytes.length - (this.latest.get(node)?.length ?? -NODE_BYTES);
    this.latest.set(node, bytes);
  }

  private nextEntry(): Entry {
    const complete = this.logBytes > Math.max(COMPACT_BYTES, 2 * this.stateBytes);
    const bytes = complete ? this.everything() : serialize(this.changed);
    this.changed.clear();
    this.logBytes = (complete ? 0 : this.logBytes) + ENTRY_BYTES + bytes.length;
    return { bytes, complete };
  }

  /** One write is under way at a time, and the next takes all that was committed meanwhile. */
  private async write(): Promise<void> {
    this.writing = true;
    while (this.changed.size > 0 || this.committed.length > 0 || this.unsavedFailures > 0) {
      const released = this.committed.splice(0);
      const failures = this.unsavedFailures;
      this.unsavedFailures = 0;
      if (failures > 0) await this.claim.addFailures(failures);
      if (this.changed.size > 0) this.claim.confirm(await this.claim.log.append(() => this.nextEntry()));
      for (const { actions, bytes } of released) {
        this.heldBytes -= bytes;
        for (const action of actions) action();
      }
      if (!this.inBatch) this.seal();
      this.onStored();
    }
    this.writing = false;
    this.onStored();
  }
}
