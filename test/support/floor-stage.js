// A small tree of ACP actors with a script: every message and event is written down as one line of text.
import * as assert from "uvu/assert";
import { graphFromData } from "#internal/graph/data";
import { MESSAGE } from "#internal/model/actors/context";
import { acp } from "#internal/protocols/acp/actor";
import { acpConfig, fixedTreeConfig } from "#internal/protocols/acp/config";
import { VirtualNetwork } from "#internal/runtime/actors/network";

const modeNames = ["none", "write", "read", "write+read", "", "steal", "", "steal+read"];

function describeMessage(message) {
  const { type, modes } = message;
  if (type === "request") return modes === 1 ? "REQUEST" : `REQUEST ${modeNames[modes]}`;
  if (type === "return") return modes === 0 ? "RETURN" : "RETURN more";
  if (type === "grant") return message.mode === 2 ? "GRANT shared" : "GRANT";
  if (type === "recall") return ["RECALL off", "RECALL", "RECALL urgent"][message.recall];
  return (type === "post" ? message.body.type : type).toUpperCase();
}

function describeEvent(event) {
  if (event.type === "grant") return `${event.mode === "shared" ? "reads" : "holds"} ${event.resource} #${event.fence}`;
  return [event.type, event.resource, event.reason].filter(Boolean).join(" ");
}

class Stage {
  lines = [];
  events = [];
  #requests = new Map();
  #serial = 0;
  #tree;

  /** `edges` reads "a-b b-c". The first node is the root, and the controller unless `controller` names another. */
  constructor(edges, { controller, controllers = {}, delay = 1, faults, live, holdMs, ...options } = {}) {
    const pairs = edges.split(" ").map((edge) => edge.split("-"));
    this.names = [...new Set(pairs.flat())];
    const graph = graphFromData({ edges: pairs }, {});
    const homes = Object.fromEntries(Object.entries(controllers).map(([resource, name]) => [resource, this.id(name)]));
    const fixed = { ...options, controller: this.id(controller ?? this.names[0]), controllers: homes };
    this.network = new VirtualNetwork(acp, {
      graph,
      config: live ? acpConfig(options) : fixedTreeConfig(graph, fixed),
      seed: 1,
      faults,
      delay:
        typeof delay === "function" ? (from, to, message) => delay(this.names[from], this.names[to], message) : delay,
      onSend: (from, to, message) =>
        this.lines.push(`${this.names[from]} > ${this.names[to]} ${describeMessage(message)}`),
      onEvent: (event, id, time) => {
        this.events.push({ ...event, at: this.names[id], time });
        this.lines.push(`${this.names[id]} ${describeEvent(event)}`);
        const { type, resource, request } = event;
        if (type === "grant" && holdMs !== undefined)
          this.network.input(id, { type: "release", resource, request }, holdMs);
      },
    });
    if (live) this.setTree(edges, controller);
  }

  id(name) {
    return this.names.indexOf(name);
  }

  state(name) {
    return this.network.stateOf(this.id(name));
  }

  /** Gives every node of a live session, or those in `to`, a new tree, as "parent-child" edges. */
  setTree(edges, controller = this.names[0], to = undefined) {
    const pairs = edges.split(" ").map((edge) => edge.split("-").map((name) => this.id(name)));
    const parents = [[pairs[0][0], -1], ...pairs.map(([parent, child]) => [child, parent])];
    const version = (this.#tree?.version ?? 0) + 1;
    this.#tree = { type: "tree", parents, version, controller: this.id(controller) };
    return this.repeatTree(to);
  }

  repeatTree(to = this.names.join(" ")) {
    return this.tell(to, this.#tree);
  }

  tell(names, input) {
    for (const name of names.split(" ")) this.network.input(this.id(name), input);
    return this;
  }

  /** Hands an actor a message that nobody sent. */
  forge(from, to, message) {
    this.network.step(MESSAGE, this.id(to), this.id(from), message);
    return this;
  }

  ask(names, { resource = "r", ...options } = {}) {
    for (const name of names.split(" ")) {
      const key = `${name} ${resource}`;
      this.#requests.set(key, [...(this.#requests.get(key) ?? []), ++this.#serial]);
      this.tell(name, { type: "request", resource, request: this.#serial, ...options });
    }
    return this;
  }

  /** The number of a node's oldest request that the script has not ended. */
  requestOf(name, resource = "r") {
    return this.#requests.get(`${name} ${resource}`)[0];
  }

  /** Ends each node's oldest request; with `again`, it asks anew in the same step. */
  release(names, { resource = "r", again, ...options } = {}) {
    for (const name of names.split(" ")) {
      const open = this.#requests.get(`${name} ${resource}`);
      if (again) open.push(++this.#serial);
      this.tell(name, { type: "release", resource, request: open.shift(), next: again && this.#serial, ...options });
    }
    return this;
  }

  /** Runs for a while, or until nothing is left to happen. */
  run(ms) {
    const end = this.network.run({ until: ms === undefined ? undefined : this.network.now + ms, maxEvents: 1e6 });
    if (ms === undefined) assert.is(end, "idle", "the actors never fell silent");
    return this;
  }

  /** Runs, and forgets what happened. */
  skip(ms) {
    this.run(ms);
    this.lines = [];
    this.events = [];
    return this;
  }

  /** Asserts all the lines since the last look. */
  shows(script) {
    const expected = script.split("\n").map((line) => line.trim());
    assert.fixture(this.lines.splice(0).join("\n"), expected.filter(Boolean).join("\n"));
    this.events = [];
    return this;
  }

  /** Asserts the events since the last look, leaving out messages and those in `except`. */
  tells(script, except = /extended|suspect|fences-low/) {
    this.lines = this.lines.filter((line) => !line.includes(" > ") && !except.test(line));
    return this.shows(script);
  }

  eventsOf(type) {
    return this.events.filter((event) => event.type === type);
  }

  /** Who was granted since the last look, in order. */
  served() {
    const order = this.eventsOf("grant").map(({ at }) => at);
    this.skip(0);
    return order.join(" ");
  }

  assertEmpty() {
    for (const name of this.names) assert.is(this.state(name).entries.size, 0, `${name} still has a row`);
  }
}

export function stage(edges, options) {
  return new Stage(edges, options);
}
