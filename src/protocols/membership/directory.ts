import { type DefinedActor, defineActor } from "../../model/actor.js";
import type { Entry, Key, Records } from "./records.js";

export type DirectoryRequest =
  | { readonly type: "read"; readonly key: Key; readonly ticket: number }
  | {
      readonly type: "write";
      readonly key: Key;
      readonly ticket: number;
      readonly revision: number;
      readonly record: Records[Key];
    };

/** `read` may be stale. `conflict` carries what stood in the write's way. */
export interface DirectoryReply extends Entry<Records[Key]> {
  readonly type: "entry";
  readonly outcome: "read" | "written" | "conflict";
  readonly key: Key;
  readonly ticket: number;
}

export interface DirectoryState {
  revision: number;
  /** Each key's latest entries, newest first. */
  readonly history: Record<Key, Entry<Records[Key]>[]>;
}

export interface DirectoryTypes {
  readonly message: DirectoryRequest | DirectoryReply;
  /** Loses this many of the latest writes of each key, or with Infinity all of them, as a store that was not synced. */
  readonly input: { readonly type: "lose"; readonly writes: number };
  /** Every committed write. */
  readonly event: { readonly type: "committed"; readonly key: Key; readonly record: Records[Key] };
  /** `staleReads` is the chance that a read is answered from the past, as a lagging replica would. */
  readonly config: { readonly staleReads?: number } | undefined;
}

const HISTORY = 4;
const UNWRITTEN = { revision: 0, record: undefined };

/** A compare-and-set store: the directory of an embedded session, and of a simulated one. */
export const directory: DefinedActor<DirectoryState, DirectoryTypes> = defineActor({
  name: "directory",
  types: {} as DirectoryTypes,
  init: (): DirectoryState => ({ revision: 0, history: { tree: [UNWRITTEN], authority: [UNWRITTEN] } }),
  onInput(state, { writes }): void {
    for (const history of Object.values(state.history)) {
      history.splice(0, writes === Number.POSITIVE_INFINITY ? writes : Math.min(writes, history.length - 1));
      if (history.length === 0) history.push(UNWRITTEN);
    }
    state.revision = Math.max(...Object.values(state.history).map(([{ revision }]): number => revision));
  },
  onMessage(state, request, from, self): void {
    if (request.type === "entry") return;
    const { key, ticket } = request;
    const history = state.history[key];
    const reply = (outcome: DirectoryReply["outcome"], age: number = 0): void =>
      self.send(from, { type: "entry", outcome, key, ticket, ...history[age] });
    if (request.type === "read") {
      reply("read", self.random() < (self.config?.staleReads ?? 0) ? Math.floor(self.random() * history.length) : 0);
    } else if (request.record && request.revision === history[0].revision) {
      history.unshift({ revision: ++state.revision, record: request.record });
      history.length = Math.min(history.length, HISTORY);
      self.emit({ type: "committed", key, record: request.record });
      reply("written");
    } else {
      reply("conflict");
    }
  },
});
