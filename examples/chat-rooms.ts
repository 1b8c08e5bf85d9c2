// The actors of a chat server: a lobby, and a room for each name. chat-server.js puts them behind node:http.
import { type Address, defineActor } from "coppice";

interface Line {
  readonly number: number;
  readonly who: string;
  readonly text: string;
}

interface RoomTypes {
  input: { type: "say"; who: string; text: string } | { type: "listen"; after: number };
  reply: Line[];
  timer: "nothing new" | "deserted";
}

const KEPT_LINES = 100;
const params = { pollMs: { default: 20_000 }, desertedMs: { default: 3_600_000 } };

export const room = defineActor({
  name: "room",
  types: {} as RoomTypes,
  params,
  supervision: { maxRestarts: 3, exhausted: "stop" },
  durable: ["lines"],
  init: () => ({ lines: [] as Line[], listeners: [] as number[] }),
  onStart: (_, self): void => self.setTimer("deserted", self.params.desertedMs),

  onInput(state, input, self): Line[] | undefined {
    self.setTimer("deserted", self.params.desertedMs);
    if (input.type === "say") {
      const line = { number: (state.lines.at(-1)?.number ?? 0) + 1, who: input.who, text: input.text };
      state.lines = [...state.lines.slice(1 - KEPT_LINES), line];
      for (const ticket of state.listeners.splice(0)) self.reply(ticket, [line]);
      return [line];
    }
    const news = state.lines.filter(({ number }) => number > input.after);
    if (news.length > 0) return news;
    // The listener is answered when someone speaks, or else in a while with nothing.
    if (state.listeners.push(self.defer()) === 1) self.setTimer("nothing new", self.params.pollMs);
    return undefined;
  },

  onTimer(state, timer, self): void {
    for (const ticket of state.listeners.splice(0)) self.reply(ticket, []);
    if (timer === "deserted") self.stop();
  },
});

/** Replies to a room's name with its id. */
export default defineActor({
  name: "lobby",
  types: {} as { input: string; reply: Address<RoomTypes> },
  params,
  init: () => ({ rooms: new Map<string, Address<RoomTypes>>(), names: new Map<number, string>() }),

  onInput({ rooms, names }, name, self): Address<RoomTypes> {
    const id = rooms.get(name) ?? self.spawn(room);
    rooms.set(name, id);
    names.set(id, name);
    self.watch(id);
    return id;
  },

  onEnd({ rooms, names }, id): void {
    rooms.delete(names.get(id) as string);
    names.delete(id);
  },
});
