// Every interleaving of the real lines, visits, cells and name table, one memory access at a time. Only the token
// protocol is replaced, by a queue: the fault simulation checks that.
import { Cell, COUNTED } from "#internal/session/cell";
import { Line } from "#internal/session/client/line";
import { tableAccess } from "#internal/session/client/table-access";
import { LOCK } from "#internal/session/messages";
import { TableKeeper } from "#internal/session/service/table-keeper";
import { Visits } from "#internal/session/service/visits";
import { atomically, explore, sharedArray, step } from "./explorer.js";

const MEMBERS = [1, 2];
const names = {
  masks: sharedArray("masks", 1),
  visits: sharedArray("visits", 1),
  records: sharedArray("records"),
  readerFences: sharedArray("readerFences"),
  text: sharedArray("text"),
};
const fences = { counters: sharedArray("counters", 1, 0n), origin: [0] };
const pages = MEMBERS.map((id) => sharedArray(`cells of ${id}`));
const nothing = () => {};

// A port is a list of lines of text in memory.
const append = (memory, port, message) => memory.set(port, `${memory.get(port) ?? ""}${JSON.stringify(message)}\n`);
const post = (port, message) => atomically((memory) => append(memory, port, message), { commutes: () => true });

function firstOf(memory, port) {
  const [, result, rest] = memory.get(port)?.match(/^(.*?)\n(.*)/s) ?? [];
  return result ? [{ result, change: (own) => own.set(port, rest || undefined) }] : [];
}

/** The rules, checked at the moment that a callback starts. */
function enter(memory, id, { name, mode, steal }, fence) {
  // A thief may come between a grant and its callback.
  if (fence < memory.get("thief's fence")) return memory.set(`${id} robbed`, true);
  if (steal) memory.set("thief's fence", fence);
  const [other, otherFence] = memory.get(`${name} held by ${3 - id}`)?.split(" ") ?? [];
  if (other && steal) memory.set(`${3 - id} robbed`, true);
  else if (other && !memory.get(`${3 - id} robbed`)) {
    if (other === "exclusive" || mode === "exclusive") throw new Error("two holders");
    if (Number(otherFence) !== fence) throw new Error("readers with two fences");
  }
  if (fence <= (memory.get(`${name} written`) ?? 0)) throw new Error("a fence did not rise");
  if (mode === "exclusive") memory.set(`${name} written`, fence);
  memory.set(`${name} held by ${id}`, `${mode} ${fence}`);
}

/** A thread that makes its requests one after another. With `hangs`, it stays inside until the other has finished. */
const thread =
  (id, requests, { tabled, hasty }) =>
  () => {
    const [lines, home] = [new Map(), new Map()];
    const send = (message) => post(`from ${id}`, message);
    let tickets = 0;
    const connection = {
      entriesPerVisit: 1,
      table: tabled ? tableAccess({ names, fences, fenceFloor: 0, tenant: id }) : undefined,
      order: { keepPlace: nothing, givePlaceUp: nothing, start: nothing },
      mayAsk: () => true,
      catchUp: nothing,
      vacated: (slot) => send({ type: "vacated", slot }),
      ask(line, ask) {
        const ticket = ++tickets;
        const cell = new Cell(pages[id - 1], 8 * ticket);
        lines.set(ticket, line);
        if (tabled) cell.mark(COUNTED);
        send({ ...ask, type: "ask", ticket, at: cell.at });
        return { ticket, cell };
      },
      end(ticket, notify) {
        lines.delete(ticket);
        if (notify) send({ type: "end", ticket });
      },
    };
    const hear = (state) => {
      const { type, ticket, fence, lastFence, reason } = JSON.parse(
        step((memory) => firstOf(memory, `to ${id}`), { state }),
      );
      const line = lines.get(ticket);
      if (type === "grant") line?.onGrant(fence, lastFence);
      else if (type === "taken") line?.advance();
      else if (type === "denied") line?.onDenied(reason);
      else if (type === "lost") line?.lose(reason);
    };
    for (const [index, request] of requests.entries()) {
      const { name, mode, steal, ifAvailable = false, hangs } = request;
      const line = steal
        ? new Line(connection, LOCK, name, undefined, { steal })
        : (home.get(name) ?? new Line(connection, LOCK, name, home));
      line.linger = hasty ? nothing : line.advance;
      let [fence, over] = [0, false];
      const end = () => {
        over = true;
      };
      const grant = (given) => {
        fence = given;
      };
      const claim = { mode, ifAvailable, wait: nothing, refuse: end, fail: end, grant };
      line.add(claim);
      const state = (where) => [where, index, tickets, fence, over, line, lines, home];
      while (!fence && !over) hear(state("waiting"));
      if (over) continue;
      atomically((memory) => enter(memory, id, request, fence), { state: state("granted") });
      if (hangs) step((memory) => (memory.get(`${3 - id} done`) ? [0] : []));
      const robbed = atomically((memory) => {
        memory.set(`${name} held by ${id}`, undefined);
        return memory.get(`${id} robbed`);
      });
      line.release(claim);
      if (robbed && !over) throw new Error("a theft went unnoticed");
    }
    atomically((memory) => memory.set(`${id} done`, true));
  };

/** Grants each name's token in order of arrival, thieves first, and says when it is wanted. */
function tokenQueue(emit) {
  let [holds, queue, fence] = [[], [], 0];
  const conflict = (one, other) =>
    one.resource === other.resource && (one.mode === "exclusive" || other.mode === "exclusive");
  const state = () => [holds, queue, fence];
  const receive = (id, input) => {
    const kept = (each) => each.id !== id || each.request !== input.request;
    if (input.type === "release") {
      [holds, queue] = [holds.filter(kept), queue.filter(kept)];
      if (input.next) queue.push({ id, resource: input.resource, request: input.next, mode: input.nextMode });
    } else queue[input.steal ? "unshift" : "push"]({ ...input, id });
    for (const next of [...queue]) {
      const blockers = holds.filter((hold) => conflict(hold, next));
      if (next.ifAvailable && blockers.length > 0) {
        queue = queue.filter((each) => each !== next);
        emit(next, { type: "denied", reason: "unavailable" });
        continue;
      }
      for (const hold of blockers.filter(({ told }) => !told)) {
        hold.told = true;
        emit(hold, next.steal ? { type: "revoking", reason: "stolen" } : { type: "wanted" });
      }
      if (blockers.length > 0) continue;
      queue = queue.filter((each) => each !== next);
      holds.push(next);
      if (next.mode === "exclusive" || holds.length === 1) fence += 10;
      emit(next, { type: "grant", fence, lastFence: fence + 9, deadline: Infinity, wanted: false });
    }
  };
  return { receive, state };
}

/** The service thread. At each turn it reads either port, or fires any timer that is set. */
const service =
  ({ tabled, hasty }) =>
  () => {
    const [tasks, timers] = [[], new Set()];
    globalThis.setTimeout = (fire, afterMs) => (hasty || afterMs >= 1000) && timers.add(fire) && fire;
    globalThis.clearTimeout = (fire) => timers.delete(fire);
    const table = tabled ? new TableKeeper(0, names, fences) : undefined;
    const tokens = tokenQueue(({ id, request }, event) =>
      tasks.push(() => proxies[id - 1].visits.onEvent({ ...event, request })),
    );
    const proxies = MEMBERS.map((id) => {
      const proxy = { id, table, fenceFloor: 0, delayOf: () => 0, run: (task) => task() };
      Object.assign(proxy, { input: (each) => tokens.receive(id, each), tell: (message) => post(`to ${id}`, message) });
      proxy.visits = Object.assign(new Visits(proxy), { page: pages[id - 1], park: nothing });
      table?.enrol(proxy);
      return proxy;
    });
    for (;;) {
      const turn = step(
        (memory) => [
          ...[...timers].keys(),
          ...MEMBERS.flatMap((id) =>
            firstOf(memory, `from ${id}`).map(({ result, change }) => ({ result: `${id}${result}`, change })),
          ),
        ],
        { state: [proxies, timers, tokens.state()] },
      );
      if (typeof turn === "number") {
        const fire = [...timers][turn];
        timers.delete(fire);
        fire();
      } else {
        const [proxy, message] = [proxies[turn[0] - 1], JSON.parse(turn.slice(1))];
        if (message.type === "ask") proxy.visits.ask(message);
        else if (message.type === "end") proxy.visits.end(message.ticket);
        else if (message.type === "vacated") table.onVacated(message.slot);
        else {
          proxy.visits.endAll();
          table?.discharge(proxy);
        }
      }
      while (tasks.length > 0) tasks.shift()();
    }
  };

/** With `hasty`, the timers that take a token from an idle thread may fire at any moment, and no thread gives one back unasked. */
export function run({ one, other, tabled = true, hasty = !tabled, dies }) {
  const setup = { tabled, hasty };
  const { setTimeout, clearTimeout } = globalThis;
  const atEnd = (memory, ended) => {
    if (!ended[0] || !ended[1]) throw new Error("a request waits for ever");
    if (memory.get("masks[0]")) throw new Error("a slot is left taken");
    if (memory.get("visits[0]") < 0) throw new Error("a visit is uncounted twice");
  };
  const mayDie = (memory) => {
    memory.set("a held by 1", undefined);
    append(memory, "from 1", { type: "close" });
  };
  try {
    return explore([thread(1, one, setup), thread(2, other, setup), service(setup)], { atEnd, mayDie: dies && mayDie });
  } finally {
    Object.assign(globalThis, { setTimeout, clearTimeout });
  }
}

export const write = { name: "a", mode: "exclusive" };
export const read = { name: "a", mode: "shared" };
export const hung = { ...write, hangs: true };
export const thief = { ...write, steal: true };
