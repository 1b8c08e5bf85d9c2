import { CoppiceError, locatedMessageOf } from "../../../errors.js";
import type { DefinedActor } from "../../../model/actor.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import { CHANGES_STATE, Observer, type SystemSource } from "../../../model/actors/system.js";
import type { Topology } from "../../../model/actors/topology.js";
import { deepFreeze, isChangeToFrozen } from "../../../model/plain-data.js";
import { CONDITIONS } from "../actor-check.js";
import { columnOf, INBOX, MONITOR } from "./columns.js";
import type { ExploreOptions, Stimulus, World } from "./options.js";
import type { Outside } from "./outside.js";
import type { Packing } from "./packing.js";
import { type Local, MOST_ACTORS, type Reactions } from "./reactions.js";
import { hashOf, type StateSet } from "./state-set.js";

export type WorldConditions = Pick<ExploreOptions, (typeof CONDITIONS)[number]>;

type Check = readonly [name: string, holds: () => boolean];

const MOST_REMEMBERED = 1 << 18;

function refuse(member: string, why: string): never {
  throw new TypeError(`it reads system.${member}, which an exhaustive search does not have: ${why}, or fuzz it`);
}

/** The state at hand, as conditions see it. All that it shows is frozen. */
export class StateView implements SystemSource {
  /** Whether anything has looked at the messages in flight. */
  readMail = false;
  readonly topology: Topology;
  private readonly nodes: number;

  constructor(
    private readonly reactions: Reactions,
    private readonly outside: Outside,
    private readonly values: Int32Array,
  ) {
    this.topology = reactions.reactor.topology;
    this.nodes = reactions.tables.length;
  }

  get now(): number {
    return refuse("now", "let a timer record the deadline in a state");
  }

  get messages(): number {
    return refuse("messages", "count them in a state");
  }

  stateOf(slot: number): unknown {
    const { state } = this.localOf(slot);
    return state < 0 ? undefined : this.reactions.states.show(state);
  }

  isUp(slot: number): boolean {
    return this.localOf(slot).status === "up";
  }

  spawnedStates(actor: DefinedActor): unknown[] {
    const { tables, origins } = this.reactions;
    const slots = [...tables.keys()].slice(this.nodes).sort((one, other) => tables[one].id - tables[other].id);
    const running = slots.filter((slot) => this.isUp(slot) && origins[this.localOf(slot).origin].actor === actor);
    return running.map((slot) => this.stateOf(slot));
  }

  world(): World {
    const actors: unknown[] = [];
    for (const [slot, { id }] of this.reactions.tables.entries()) {
      if (slot < this.nodes || this.localOf(slot).state >= 0) actors[id] = this.stateOf(slot);
    }
    const inFlight = (): World["inFlight"] => this.inFlight();
    return {
      actors,
      monitor: this.outside.monitors.show(this.values[MONITOR]),
      get inFlight(): World["inFlight"] {
        return inFlight();
      },
    };
  }

  private inFlight(): World["inFlight"] {
    const { tables, stimuli } = this.reactions;
    this.readMail = true;
    const letters = tables.flatMap(({ id: to, inboxes }, slot) =>
      inboxes.itemsOf(this.values[columnOf(slot) + INBOX]).map((letter) => {
        const { from, message } = stimuli[letter] as Extract<Stimulus, { kind: "message" }>;
        return { from, to, message: deepFreeze(message) };
      }),
    );
    return letters.sort((one, other) => one.from - other.from || one.to - other.to);
  }

  private localOf(slot: number): Local {
    return this.reactions.tables[slot].locals[this.values[columnOf(slot)]];
  }
}

/** Remembers some of the states that were judged, by what a condition sees of them. Many differ only in their mail. */
class Judged {
  private packing: Packing | undefined = undefined;
  private visible = new Int32Array(0);
  private key = new Int32Array(0);
  private keys = new Int32Array(0);
  private size = 0;

  /** Whether a state that looks like this one was asked about before. */
  has({ packing, rows, stride, states }: StateSet, state: number): boolean {
    if (packing !== this.packing || (states > this.size && this.size < MOST_REMEMBERED)) this.clear(packing, states);
    const { visible, key, keys } = this;
    const words = key.length;
    for (let word = 0; word < words; word++) key[word] = rows[state * stride + word] & visible[word];
    // No state that is judged is all zeros, since its nodes have started.
    const at = (hashOf(key, 0, words) & (this.size - 1)) * words;
    let differs = 0;
    for (let word = 0; word < words; word++) {
      differs |= keys[at + word] ^ key[word];
      keys[at + word] = key[word];
    }
    return differs === 0;
  }

  private clear(packing: Packing, states: number): void {
    const shown = new Set([MONITOR, ...Array.from({ length: MOST_ACTORS }, (_, slot) => columnOf(slot))]);
    this.packing = packing;
    this.size = Math.min(MOST_REMEMBERED, 2 ** Math.ceil(Math.log2(8 * states)));
    this.visible = new Int32Array(packing.words);
    this.key = new Int32Array(packing.words);
    this.keys = new Int32Array(this.size * packing.words);
    packing.pack(
      packing.masks.map((mask, column) => (shown.has(column) ? mask : 0)),
      this.visible,
      0,
    );
  }
}

function judge(name: string, holds: (world: World) => boolean, world: World): boolean {
  let answer: unknown;
  try {
    answer = holds(world);
  } catch (cause) {
    if (!isChangeToFrozen(cause)) throw cause;
    throw new CoppiceError(
      "BAD_DEFINITION",
      `the condition ${name} failed: ${locatedMessageOf(cause, CHANGES_STATE)}`,
      { cause },
    );
  }
  // A promise or a list is true whatever it holds, so a condition that returned one could never fail.
  if (!(answer instanceof Promise || Array.isArray(answer))) return Boolean(answer);
  throw new CoppiceError("BAD_DEFINITION", `${name} must return true or false, not a promise or a list`);
}

/** The conditions of an actor's definition, and those given to `explore`. */
export class Conditions {
  readonly atEnd: readonly Check[];
  /** The `sometimes` conditions that no state has met yet. */
  unmet: readonly Check[];
  private readonly always: readonly Check[];
  private readonly judged = new Judged();

  constructor(
    actor: DefinedActor,
    setup: ActorSetup,
    private readonly view: StateView,
    given: WorldConditions,
  ) {
    const observer = new Observer(actor, setup, view);
    [this.always, this.atEnd, this.unmet] = CONDITIONS.map((kind) => [
      ...Object.keys(actor[kind]).map((name): Check => [name, () => observer.holds(kind, name)]),
      ...Object.entries(given[kind] ?? {}).map(
        ([name, holds]): Check => [name, () => judge(name, holds, view.world())],
      ),
    ]);
  }

  /** The first `always` condition that the state at hand breaks. */
  brokenIn(set: StateSet, state: number): string | undefined {
    if (!this.view.readMail && this.judged.has(set, state)) return undefined;
    const broken = firstBroken(this.always);
    if (broken === undefined && this.unmet.length > 0) this.unmet = this.unmet.filter(([, holds]) => !holds());
    return broken;
  }
}

export function firstBroken(checks: readonly Check[]): string | undefined {
  for (const [name, holds] of checks) if (!holds()) return name;
  return undefined;
}
