import { CoppiceError } from "../../../errors.js";
import { PairMap } from "../pair-map.js";

export const EMPTY = 0;
/** An empty list that stays so. */
export const CLOSED = 1;
const MOST_ITEMS = 256;

/** Lists of numbers, each known by a number of its own, so that equal lists are one. Items of equal rank keep their order. */
export class SortedLists {
  /** By list: its first item, and the list of the others. */
  readonly first = [-1, -1];
  readonly rest = [EMPTY, EMPTY];
  private readonly lengths = [0, 0];
  private readonly joined = new PairMap();
  private readonly longer = new PairMap();
  private readonly shorter = new PairMap();

  constructor(private readonly rankOf: (item: number) => number) {}

  with(list: number, item: number): number {
    const known = this.longer.get(list, item);
    return known >= 0 ? known : this.longer.add(list, item, this.insert(list, item));
  }

  /** Removes the first copy of an item that is there. */
  without(list: number, item: number): number {
    if (this.first[list] === item) return this.rest[list];
    const known = this.shorter.get(list, item);
    return known >= 0 ? known : this.shorter.add(list, item, this.remove(list, item));
  }

  filter(list: number, keeps: (item: number) => boolean): number {
    if (list <= CLOSED) return list;
    const rest = this.filter(this.rest[list], keeps);
    return keeps(this.first[list]) ? this.join(this.first[list], rest) : rest;
  }

  itemsOf(list: number): number[] {
    const items: number[] = [];
    for (let on = list; on > CLOSED; on = this.rest[on]) items.push(this.first[on]);
    return items;
  }

  private insert(list: number, item: number): number {
    if (list === CLOSED) return CLOSED;
    if (list === EMPTY || this.rankOf(item) < this.rankOf(this.first[list])) return this.join(item, list);
    return this.join(this.first[list], this.with(this.rest[list], item));
  }

  private remove(list: number, item: number): number {
    return this.join(this.first[list], this.without(this.rest[list], item));
  }

  private join(item: number, rest: number): number {
    const known = this.joined.get(item, rest);
    if (known >= 0) return known;
    if (this.lengths[rest] === MOST_ITEMS) {
      throw new CoppiceError("LIMIT", `over ${MOST_ITEMS} messages can be in flight to one actor, too many to explore`);
    }
    this.first.push(item);
    this.rest.push(rest);
    return this.joined.add(item, rest, this.lengths.push(this.lengths[rest] + 1) - 1);
  }
}
