import { setTimeout as sleep } from "node:timers/promises";
import { CoppiceError, usage } from "../errors.js";
import { wallMs } from "../runtime/clock.js";
import type { Nats } from "../transport/nats/connect.js";
import { tokenOf } from "../transport/nats/packets.js";
import { differenceOf, EVERYTHING, LAYOUT, type Manifest } from "./manifest.js";
import type { ClusterSettings } from "./options.js";
import { type ClaimRecord, type Contents, claimedIndices, FORMAT, type LogEnd, ProcessLog } from "./process-log.js";

const RENEWALS_A_LEASE = 5;
/** A holder stops this much of a lease early, in case its clock is slower than its successor's. */
const MARGIN = 0.1;
const POLL_MS = 100;

/** A process's lease on its index. Each accepted write to the index's stream renews it. */
export class Claim {
  readonly log: ProcessLog;
  onRenewed: () => void = (): void => {};
  /** Until when no other process can have the index, by both clocks: the monotonic one stops with a suspended machine. */
  private validUntil = 0;
  private validUntilWall = 0;
  /** The epoch of the claim that this one replaced. */
  private predecessor: number | undefined;
  private record: ClaimRecord;
  private readonly token: string;
  private readonly ended = new AbortController();
  /** By index: where its stream ended when its holder was found dead. */
  private readonly dead = new Map<number, number>();

  constructor(
    private readonly nats: Nats,
    private readonly settings: ClusterSettings,
    manifest: Manifest,
    private readonly onFailure: (error: unknown) => void,
  ) {
    const { name, index, leaseMs } = settings;
    this.token = tokenOf(name);
    this.record = { format: FORMAT, incarnation: -1, epoch: 0, leaseMs, stores: false, manifest };
    this.log = new ProcessLog(nats, this.token, index);
    this.log.onWritten = (sentAt, sentAtWall): void => this.extend(sentAt, sentAtWall);
  }

  get incarnation(): number {
    return this.record.incarnation;
  }

  get failures(): number {
    return this.record.failures ?? 0;
  }

  get epoch(): number {
    return this.record.epoch;
  }

  get leftMs(): number {
    return Math.min(this.validUntil - performance.now(), this.validUntilWall - wallMs());
  }

  /** Resolves once this process alone has the index, and agrees with all the others. */
  async acquire(stores: boolean): Promise<void> {
    const { log, settings } = this;
    await this.checkAll(true);
    await log.open(settings.replicas);
    do {
      const end = await this.check(settings.index, log);
      const { claim } = end;
      this.record = {
        ...this.record,
        incarnation: (claim?.incarnation ?? -1) + 1,
        failures: claim?.failures,
        epoch: Math.max((claim?.epoch ?? 0) + 1, Date.now()),
        stores: claim?.stores ?? false,
      };
      this.predecessor = claim?.epoch;
      log.continueFrom(end);
    } while (!(await log.writeClaim(this.record)));
    this.keepRenewing().catch(this.onFailure);
    // Of two processes that claim at once and then look, at least one sees the other.
    await this.checkAll(false);
    if (!stores || this.record.stores) return;
    this.record = { ...this.record, stores };
    this.confirm(await log.writeClaim(this.record));
  }

  async addFailures(count: number): Promise<void> {
    this.record = { ...this.record, failures: this.failures + count };
    this.confirm(await this.log.writeClaim(this.record));
  }

  /** If NATS loses writes and nobody has taken the index, the claim and all the state are written again. */
  mendFromNowOn(state: (() => Uint8Array) | undefined): void {
    this.log.mend = ({ claim }): Contents | undefined =>
      !claim || claim.epoch === this.epoch || claim.epoch === this.predecessor
        ? { claim: this.record, state: state?.() }
        : undefined;
  }

  /** Throws unless a write was accepted. */
  confirm(accepted: boolean): void {
    if (accepted) return;
    this.validUntil = 0;
    const causes = "another process took it while this one was silent, or its stream is gone";
    throw new CoppiceError("LOCK_LOST", `${this.nameOf(this.settings.index)} has lost its index: ${causes}`);
  }

  /** Lets a successor start at once. */
  async release(): Promise<void> {
    this.ended.abort();
    if (this.validUntil > 0) await this.log.writeClaim({ ...this.record, leaseMs: 0 });
  }

  private extend(sentAt: number, sentAtWall: number): void {
    if (this.ended.signal.aborted) return;
    // The others may have been replaced while this process was taken for dead.
    if (this.validUntil > 0 && this.leftMs < 0) this.checkAll(false).catch(this.onFailure);
    const forMs = (1 - MARGIN) * this.settings.leaseMs;
    this.validUntil = sentAt + forMs;
    this.validUntilWall = sentAtWall + forMs;
    this.onRenewed();
  }

  private async keepRenewing(): Promise<void> {
    const pause = (): Promise<boolean> =>
      sleep(this.settings.leaseMs / RENEWALS_A_LEASE, true, { signal: this.ended.signal }).catch(() => false);
    while (await pause()) this.confirm(await this.log.writeClaim(this.record));
  }

  private async checkAll(withOwn: boolean): Promise<void> {
    const { nats, token, settings } = this;
    const indices = (await claimedIndices(nats, token)).filter((index) => withOwn || index !== settings.index);
    await Promise.all(indices.map((index) => this.check(index, new ProcessLog(nats, token, index))));
  }

  /** Throws if the holder of an index is alive and in this process's way, or has left state that is another run's. */
  private async check(index: number, log: ProcessLog): Promise<LogEnd> {
    const end = await log.end();
    const { claim, sequence } = end;
    if (!claim) return end;
    const { manifest } = this.record;
    const stored = claim.stores && differenceOf(claim.manifest, manifest, LAYOUT);
    const difference = differenceOf(claim.manifest, manifest, EVERYTHING);
    if (stored) {
      const advice = `give the same, or start afresh under another name or by deleting the streams coppice-actors-${this.token}-*`;
      throw new CoppiceError("MISMATCH", `${this.nameOf(index)} has stored state for ${stored}: ${advice}`);
    }
    if ((!difference && index !== this.settings.index) || this.dead.get(index) === sequence) return end;
    for (const deadAt = performance.now() + claim.leaseMs; performance.now() < deadAt; ) {
      await sleep(POLL_MS);
      const now = await log.end();
      if (now.sequence === sequence) continue;
      if (now.claim?.leaseMs === 0 || now.claim?.incarnation !== claim.incarnation) return this.check(index, log);
      if (difference) throw new CoppiceError("MISMATCH", `${this.nameOf(index)} runs with ${difference}`);
      usage(`${this.nameOf(index)} is running already: give each process an index of its own`);
    }
    this.dead.set(index, sequence);
    return end;
  }

  private nameOf(index: number): string {
    return `process ${index} of the cluster ${JSON.stringify(this.settings.name)}`;
  }
}
