// Runs synchronous programs in every order of their accesses to shared memory. A program is paused by throwing out of
// it, and resumed by running it again with the results that it has had so far, so the code under test needs no hooks.
import { isProxy } from "node:util/types";

const PAUSE = Symbol("pause");
const PLACE = Symbol("place");
let results;
let position;
let wanted;

/**
 * One indivisible step. `effect(memory)` returns a list of its possible results, and may change the memory if there is
 * only one. With none, the program waits. A result may be `{ result, change(memory) }`, to change memory in that case only.
 *
 * Two hints keep the search small. `state` is all that the program remembers here, so that histories which lead to the
 * same are one. `commutes(memory)` says that no other program's step can be affected by this one's coming earlier.
 */
export function step(effect, hints) {
  if (position < results.length) return results[position++];
  wanted = { effect, ...hints };
  throw PAUSE;
}

/** A step with one result. */
export const atomically = (effect, hints) => step((memory) => [effect(memory)], hints);

function fingerprint(value, seen = new Map()) {
  if (typeof value !== "object" || value === null) return String(value);
  if (isProxy(value)) return "shared";
  if (seen.has(value)) return `#${seen.get(value)}`;
  seen.set(value, seen.size);
  const parts = Symbol.iterator in value ? [...value] : Object.values(value);
  return `(${parts.map((part) => fingerprint(part, seen))})`;
}

/**
 * Stands for a typed array. Plain reads and writes are steps too. A word that is written plainly has one writer at a
 * time, so a write that changes nothing commutes.
 */
export function sharedArray(name, length, zero = 0) {
  const place = (at) => [`${name}[${at}]`, zero];
  return new Proxy([], {
    get: (_, key) => (key === PLACE ? place : key === "length" ? length : update(place(key), (old) => old)),
    set(_, key, value) {
      const [address] = place(key);
      update(place(key), () => value, { commutes: (memory) => (memory.get(address) ?? zero) === value });
      return true;
    },
  });
}

function update([address, zero], change, hints) {
  return atomically((memory) => {
    const old = memory.get(address) ?? zero;
    const value = change(old);
    memory.set(address, value === zero ? undefined : value);
    return old;
  }, hints);
}

const operation =
  (change) =>
  (array, at, ...operands) =>
    update(array[PLACE](at), (old) => change(old, ...operands));

const atomics = {
  load: operation((old) => old),
  store: operation((_, value) => value),
  exchange: operation((_, value) => value),
  add: operation((old, value) => old + value),
  sub: operation((old, value) => old - value),
  and: operation((old, value) => old & value),
  or: operation((old, value) => old | value),
  compareExchange: operation((old, expected, value) => (old === expected ? value : old)),
};

/** Where a program is after some results. Each is worked out once. */
class History {
  static count = 0;
  id = History.count++;
  next = new Map();

  constructor(program, past = [], byState = new Map()) {
    [results, position, wanted] = [past, 0, {}];
    try {
      program();
    } catch (thrown) {
      if (thrown !== PAUSE) throw thrown;
    }
    // A program that has ended has no effect.
    const { effect, commutes, state } = wanted;
    Object.assign(this, { program, past, byState, effect, commutes });
    this.state = effect ? state && fingerprint(state) : "ended";
  }

  after(result) {
    if (!this.next.has(result)) {
      const { byState } = this;
      const next = new History(this.program, [...this.past, result], byState);
      if (next.state && !byState.has(next.state)) byState.set(next.state, next);
      this.next.set(result, byState.get(next.state) ?? next);
    }
    return this.next.get(result);
  }
}

/** Holds primitives, and is copied at its first change. */
class Memory {
  constructor(addresses, values, key) {
    Object.assign(this, { addresses, values, key, copied: false });
  }

  get(address) {
    return this.values[this.addresses.get(address)];
  }

  set(address, value) {
    if (value === this.get(address)) return;
    if (!this.addresses.has(address)) this.addresses.set(address, this.addresses.size);
    if (!this.copied) [this.values, this.key, this.copied] = [[...this.values], undefined, true];
    this.values[this.addresses.get(address)] = value;
    while (this.values.length > 0 && this.values.at(-1) === undefined) this.values.pop();
  }

  fork() {
    return new Memory(this.addresses, this.values, this.key);
  }
}

/**
 * Returns the number of states. `atEnd(memory, ended)` sees each state in which nothing can happen. `mayDie(memory)`,
 * if given, is what happens when the first program dies, which it then does at every possible point.
 */
export function explore(programs, { atEnd, mayDie }) {
  const real = globalThis.Atomics;
  globalThis.Atomics = atomics;
  try {
    const memories = new Map();
    const seen = new Set();
    const stack = [];
    const reach = (memory, histories) => {
      if (memory.key === undefined) {
        const text = memory.values.join("|");
        if (!memories.has(text)) memories.set(text, memories.size);
        memory.key = memories.get(text);
      }
      const key = [memory.key, ...histories.map(({ id }) => id)].join();
      if (seen.size < seen.add(key).size) stack.push([memory, histories]);
    };
    const dead = new History(() => {});
    reach(
      new Memory(new Map(), [], undefined),
      programs.map((program) => new History(program)),
    );
    while (stack.length > 0) {
      const [before, histories] = stack.pop();
      let stuck = true;
      const first = histories.find(({ commutes }) => commutes?.(before));
      for (const [index, history] of histories.entries()) {
        if (first && history !== first) continue;
        const memory = before.fork();
        for (const outcome of history.effect?.(memory) ?? []) {
          const own = outcome?.change ? memory.fork() : memory;
          outcome?.change?.(own);
          reach(own, histories.with(index, history.after(outcome?.change ? outcome.result : outcome)));
          stuck = false;
        }
      }
      if (stuck)
        atEnd(
          before,
          histories.map(({ effect }) => !effect),
        );
      if (mayDie && histories[0].effect) {
        const memory = before.fork();
        mayDie(memory);
        reach(memory, histories.with(0, dead));
      }
    }
    return seen.size;
  } finally {
    globalThis.Atomics = real;
  }
}
