// `locks.query()`: every member's service thread reads what it holds and awaits from shared memory, so a blocked
// thread is counted too.
import type { Seat } from "../../protocols/membership/records.js";
import { seatOf } from "../../protocols/membership/tree.js";
import { LOCK } from "../messages.js";
import type { Tenancy } from "../name-table.js";
import type { LockInfo, LockMode, LockSnapshot } from "../types.js";
import type { MemberProxy } from "./member-proxy.js";
import type { Network } from "./network.js";
import type { TableKeeper } from "./table-keeper.js";

type Row = readonly [name: string, list: keyof LockSnapshot, mode: LockMode, count: number];

export type SurveyMessage =
  | { readonly type: "survey"; readonly round: number }
  | { readonly type: "surveyed"; readonly round: number; readonly rows: readonly Row[]; readonly last: boolean };

interface Round {
  readonly asker: number;
  /** The rows so far of each member that has not finished answering. */
  readonly awaited: Map<number, Row[]>;
  readonly snapshot: LockSnapshot;
  readonly resolve: (snapshot: LockSnapshot) => void;
}

/** Together these keep a message within what NATS allows. */
const PAGE_LENGTH = 65536;
const ROW_OVERHEAD = 32;

function rowsFor(name: string, mode: LockMode, { holders, waiting }: Pick<Tenancy, "holders" | "waiting">): Row[] {
  const rows: Row[] = [
    [name, "held", mode, holders],
    [name, "pending", "exclusive", waiting[0]],
    [name, "pending", "shared", waiting[1]],
  ];
  return rows.filter((row) => row[3] > 0);
}

function rowsOf(proxy: MemberProxy | undefined): Row[] {
  return [...(proxy?.visits.all.values() ?? [])].flatMap(({ ask, cell }) =>
    ask.resource[0] === LOCK ? rowsFor(ask.name ?? ask.resource.slice(2), ask.mode, cell) : [],
  );
}

function tableRows(table: TableKeeper | undefined): [member: number, rows: Row[]][] {
  return table?.names.tenancies().map((held) => [table.memberOf(held).id, rowsFor(held.name, held.mode, held)]) ?? [];
}

function record(snapshot: LockSnapshot, member: number, rows: readonly Row[]): void {
  for (const [name, list, mode, count] of rows) {
    const info: LockInfo = { name, mode, clientId: String(member) };
    for (let copy = 0; copy < count; copy++) snapshot[list].push({ ...info });
  }
}

export class LockSurvey {
  private readonly rounds = new Map<number, Round>();
  private count = 0;

  constructor(
    private readonly proxies: ReadonlyMap<number, MemberProxy>,
    private readonly network: Network,
  ) {}

  /** Waits for each member until it answers, or is no longer in the session. */
  async take(asker: number, seats: readonly Seat[]): Promise<LockSnapshot> {
    // Out of the host's run, so that what the ports still hold takes effect before it is counted.
    await undefined;
    for (const proxy of this.proxies.values()) proxy.catchUp();
    const snapshot: LockSnapshot = { held: [], pending: [] };
    const awaited = new Map<number, Row[]>();
    const round = ++this.count;
    for (const { id } of seats) {
      if (!this.proxies.has(id)) awaited.set(id, []);
      else if (id !== asker) record(snapshot, id, rowsOf(this.proxies.get(id)));
    }
    for (const [member, rows] of tableRows(this.proxies.get(asker)?.table))
      if (member !== asker) record(snapshot, member, rows);
    for (const id of awaited.keys()) this.network.send(asker, id, { type: "survey", round });
    return new Promise((resolve) => {
      this.rounds.set(round, { asker, awaited, snapshot, resolve });
      this.onTree(seats);
    });
  }

  onTree(seats: readonly Seat[]): void {
    for (const { awaited } of this.rounds.values()) {
      for (const id of awaited.keys()) if (!seatOf(seats, id)) awaited.delete(id);
    }
    this.conclude();
  }

  /** A question or its answer may have been lost, so it is asked again. */
  onLinkReset(local: number, peer: number): void {
    for (const [round, { asker, awaited }] of this.rounds) {
      if (asker !== local || !awaited.has(peer)) continue;
      awaited.set(peer, []);
      this.network.send(asker, peer, { type: "survey", round });
    }
  }

  onMessage(from: number, to: number, message: SurveyMessage): void {
    if (message.type === "survey") {
      queueMicrotask(() => this.answer(from, to, message.round));
      return;
    }
    const round = this.rounds.get(message.round);
    const rows = round?.awaited.get(from);
    rows?.push(...message.rows);
    if (!round || !rows || !message.last) return;
    record(round.snapshot, from, rows);
    round.awaited.delete(from);
    this.conclude();
  }

  private answer(asker: number, member: number, round: number): void {
    this.proxies.get(member)?.catchUp();
    let rows: Row[] = [];
    let length = 0;
    for (const [name, ...rest] of rowsOf(this.proxies.get(member))) {
      rows.push([name.slice(0, PAGE_LENGTH), ...rest]);
      length += name.length + ROW_OVERHEAD;
      if (length < PAGE_LENGTH) continue;
      this.network.send(member, asker, { type: "surveyed", round, rows, last: false });
      [rows, length] = [[], 0];
    }
    this.network.send(member, asker, { type: "surveyed", round, rows, last: true });
  }

  private conclude(): void {
    for (const [round, { awaited, snapshot, resolve }] of this.rounds) {
      if (awaited.size > 0) continue;
      this.rounds.delete(round);
      resolve(snapshot);
    }
  }
}
