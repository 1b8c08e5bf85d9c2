import { grown } from "../../../grown.js";
import type { DefinedActor } from "../../../model/actor.js";
import type { Ids } from "./ids.js";

/** The route of an actor whose messages need more than a call of an exported kind's handler. */
export const INDIRECT = 255;
export const NOWHERE = -1;

const FIRST_TABLE = 1024;

/** One thread's actors, each at a place. Its nodes have the first places, and spawned actors take turns at the rest. */
export class Roster {
  /** By place. A kind is `undefined` once the actor has stopped, and a route is its index among the module's kinds. */
  readonly ids: number[] = [];
  readonly states: unknown[] = [];
  readonly configs: unknown[] = [];
  readonly kinds: (DefinedActor | undefined)[] = [];
  routes: Uint8Array = new Uint8Array(0);
  running = 0;
  /** The places of actors born here, by the low bits of their serials. A serial whose entry is taken is skipped. */
  private table = new Int32Array(FIRST_TABLE).fill(NOWHERE);
  private natives = 0;
  private serial = 0;
  private readonly newcomers = new Map<number, number>();
  private free: number[] = [];
  /** A place is free again only once the mail that was waiting when its actor stopped has been taken. */
  private vacated: number[] = [];
  private cooling: number[] = [];
  private coolAt = 0;

  constructor(
    private readonly scheme: Ids,
    private readonly nodes: number,
  ) {}

  /** The place of a spawned actor that runs on this thread, or `NOWHERE`. */
  find(id: number): number {
    const place = this.table[this.entryOf(id)];
    if (place !== NOWHERE && this.ids[place] === id) return place;
    return this.scheme.wasSent(id) ? (this.newcomers.get(id) ?? NOWHERE) : NOWHERE;
  }

  add(id: number, kind: DefinedActor, route: number, config: unknown): number {
    const place = this.free.pop() ?? this.ids.length;
    if (place >= this.routes.length) this.routes = grown(this.routes, FIRST_TABLE);
    this.ids[place] = id;
    this.states[place] = undefined;
    this.configs[place] = config;
    this.kinds[place] = kind;
    this.routes[place] = route;
    this.running++;
    return place;
  }

  addNative(kind: DefinedActor, route: number, config: unknown): number {
    if (++this.natives > this.table.length >> 1) this.growTable();
    const { table } = this;
    while (table[this.serial & (table.length - 1)] !== NOWHERE) this.serial++;
    const id = this.scheme.issueOwn(this.serial++);
    const place = this.add(id, kind, route, config);
    table[this.entryOf(id)] = place;
    return place;
  }

  addNewcomer(id: number, kind: DefinedActor, route: number, config: unknown): number {
    const place = this.add(id, kind, route, config);
    this.newcomers.set(id, place);
    return place;
  }

  /** A node keeps its place, and its state as it was left. */
  remove(place: number): void {
    const id = this.ids[place];
    this.kinds[place] = undefined;
    this.routes[place] = INDIRECT;
    this.running--;
    if (id < this.nodes) return;
    this.states[place] = undefined;
    this.configs[place] = undefined;
    this.vacated.push(place);
    if (this.scheme.wasSent(id)) this.newcomers.delete(id);
    else {
      this.table[this.entryOf(id)] = NOWHERE;
      this.natives--;
    }
  }

  /** `taken` counts the mail that has left the mailbox, and `waiting` what is in it. */
  recycle(taken: number, waiting: number): void {
    const { cooling, vacated } = this;
    if (taken < this.coolAt || cooling.length + vacated.length === 0) return;
    for (const place of cooling) this.free.push(place);
    this.cooling = vacated;
    this.vacated = [];
    this.coolAt = taken + waiting;
  }

  /** With no mail waiting: gives back the memory of a crowd that has gone. */
  trim(): void {
    const { ids, kinds } = this;
    if (ids.length < 4 * this.running + FIRST_TABLE) return;
    let length = ids.length;
    while (length > 0 && !kinds[length - 1] && ids[length - 1] >= this.nodes) length--;
    if (2 * length > ids.length) return;
    for (const column of [ids, kinds, this.states, this.configs]) column.length = length;
    this.routes = this.routes.slice(0, length);
    this.free = this.free.concat(this.cooling.splice(0), this.vacated.splice(0)).filter((place) => place < length);
    if (this.natives === 0) this.table = new Int32Array(FIRST_TABLE).fill(NOWHERE);
  }

  private entryOf(id: number): number {
    return ((id - this.nodes) >>> this.scheme.shift) & (this.table.length - 1);
  }

  private growTable(): void {
    const old = this.table;
    this.table = new Int32Array(2 * old.length).fill(NOWHERE);
    for (let entry = 0; entry < old.length; entry++) {
      if (old[entry] !== NOWHERE) this.table[this.entryOf(this.ids[old[entry]])] = old[entry];
    }
  }
}
