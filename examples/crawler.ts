// A crawler with a rate limit, and an actor for each page that it is fetching. crawl-site.js runs it for real.
//   coppice run examples/crawler.ts --graph empty:1
//   coppice fuzz examples/crawler.ts --graph empty:1
//   coppice fuzz examples/crawler.ts --graph empty:1 --param bug=hasty
import { type ActorContext, defineActor } from "coppice";

/** The site that stands in for a real one: each page's links. */
const PAGES: Record<string, string[]> = { "/": ["/a", "/b"], "/a": ["/", "/b", "/missing"], "/b": ["/c"], "/c": [] };

function linksOf(path: string): string[] {
  if (!PAGES[path]) throw Object.assign(new Error(`${path} was not found`), { status: 404 });
  return PAGES[path];
}

/** Replies to a path with the links on that page, and stops. */
export const visit = defineActor({
  name: "visit",
  types: {} as { input: string; reply: string[]; effects: { fetchLinks(path: string): string[] } },
  supervision: "stop",
  effects: { fetchLinks: { standIn: linksOf, delayMs: [5, 80], failureRate: 0.2 } },
  init: (): null => null,
  onInput: (_, path, self): void => self.perform("fetchLinks", path, self.defer()),
  onResult(_, result, self): void {
    if (result.ok) self.reply(result.tag as number, result.value);
    else self.reject(result.tag as number, result.error);
    self.stop();
  },
});

interface Types {
  answer: string[];
  timer: "rested";
  event: { fetched: string[]; failed: string[] };
}

interface State {
  /** How often each path that has been seen was tried. */
  tries: Map<string, number>;
  queue: string[];
  open: number;
  resting: boolean;
  fetched: string[];
  failed: string[];
  finished: boolean;
}

const MAX_TRIES = 3;

function advance(state: State, self: ActorContext<Types>): void {
  const path = state.resting || state.open >= Number(self.params.atOnce) ? undefined : state.queue.shift();
  if (path !== undefined) {
    state.tries.set(path, (state.tries.get(path) ?? 0) + 1);
    state.open++;
    state.resting = true;
    self.setTimer("rested", Number(self.params.gapMs));
    self.ask(self.spawn(visit), path, { tag: path, timeoutMs: 10_000 });
  }
  const mayFindMore = state.open > 0 && !(self.params.bug === "hasty" && state.fetched.length > 0);
  if (state.finished || state.queue.length > 0 || mayFindMore) return;
  state.finished = true;
  self.emit({ fetched: state.fetched.toSorted(), failed: state.failed.toSorted() });
}

export default defineActor({
  name: "crawler",
  types: {} as Types,
  params: { gapMs: { default: 20 }, atOnce: { default: 2 }, bug: { default: "none", choices: ["none", "hasty"] } },
  init: (): State => ({
    tries: new Map([["/", 0]]),
    queue: ["/"],
    open: 0,
    resting: false,
    fetched: [],
    failed: [],
    finished: false,
  }),
  onStart: advance,

  onTimer(state, _, self): void {
    state.resting = false;
    advance(state, self);
  },

  onReply(state, reply, self): void {
    const path = reply.tag as string;
    state.open--;
    if (reply.ok) {
      state.fetched.push(path);
      for (const link of reply.value) {
        if (!state.tries.has(link)) state.queue.push(link);
        state.tries.set(link, state.tries.get(link) ?? 0);
      }
    } else if (reply.error.status === 404 || state.tries.get(path) === MAX_TRIES) state.failed.push(path);
    else state.queue.push(path);
    advance(state, self);
  },

  always: {
    fetchedOnce: (system): boolean => system.every(({ fetched }) => new Set(fetched).size === fetched.length),
    finishedMeansDone: (system): boolean =>
      system.every(
        ({ finished, tries, fetched, failed }) => !finished || fetched.length + failed.length === tries.size,
      ),
  },
  atEnd: { finished: (system): boolean => system.every(({ finished }) => finished) },
  sometimes: { wholeSite: (system): boolean => system.every(({ fetched }) => fetched.length === 4) },
  outputs: { fetched: (system): number => system.node(0).fetched.length },
});
