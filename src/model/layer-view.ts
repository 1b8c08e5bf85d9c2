// What one layer of a composed protocol sees: its own edges of each node, and a system that counts only its own moves.
import { Choices } from "./choices.js";
import { givenDraws } from "./draws.js";
import { type Field, isByPort, layOutFields, refuseStrayIndex } from "./fields.js";
import { isolateText } from "./isolate.js";
import { noSuchPort } from "./move-checks.js";
import type { NodeView, System } from "./node-view.js";
import type { Protocol } from "./protocol.js";
import { refuseOthers, Slip, shareOf } from "./slip.js";
import type { HostedSystem, Share } from "./system.js";

export type View = NodeView<unknown> & Record<string, unknown>;
export type Members = Record<string, unknown>;

/** A node with only some of its ports, numbered afresh. */
export interface Restricted extends View {
  /** The node's own port for one of the view's. */
  $port(port: number): number;
}

type RestrictedClass = new (node: View, ports: readonly number[], choices?: Choices) => Restricted;

/** A field's value in the numbering of these ports. A pointer to any other port is null there. */
function narrowed({ kind, shape }: Field, value: unknown, ports: readonly number[]): unknown {
  const own = (each: unknown): unknown => {
    const port = kind === "pointer" ? ports.indexOf(each as number) : each;
    return kind === "pointer" && port === -1 ? null : port;
  };
  if (shape === "one") return own(value);
  const values = value as readonly unknown[];
  return Object.freeze((shape === "ports" ? ports.map((port) => values[port]) : values).map(own));
}

/** The reverse, which keeps what `next` has for the other ports. */
export function widen(field: Field, value: unknown, view: Restricted, next: Members): void {
  const { name, kind, shape } = field;
  const real = (each: unknown): unknown => (kind === "pointer" && each !== null ? view.$port(each as number) : each);
  if (Array.isArray(value)) refuseStrayIndex(field, value);
  if (shape === "one" || !Array.isArray(value)) next[name] = shape === "one" ? real(value) : value;
  else if (shape === "list") next[name] = value.map(real);
  else if (value.length !== view.degree)
    throw new RangeError(`${name} must have one value for each of its ${view.degree} ports, not ${value.length}`);
  else for (const [port, each] of value.entries()) (next[name] as unknown[])[view.$port(port)] = real(each);
}

/** The class of restricted views for a protocol with these fields and constants. */
export function restrictedClass(specs: Protocol["fields"], constants: readonly string[]): RestrictedClass {
  const { fields } = layOutFields(specs);
  const copies = fields.map((field, index) => {
    const value = `node.${field.name}`;
    return `this.${field.name} = ${isByPort(field) ? `narrowed(fields[${index}], ${value}, ports)` : value};`;
  });
  const bind = isolateText(`(fields, narrowed, noSuchPort, Slip) => class {
    #node; #ports; #choices;
    constructor(node, ports, choices) {
      this.#node = node;
      this.#ports = ports;
      this.#choices = choices;
      this.degree = ports.length;
      ${copies.join("")}
      ${constants.map((name) => `this.${name} = node.${name};`).join("")}
      Object.freeze(this);
    }
    get params() { return this.#node.params; }
    get nodes() { return this.#node.nodes; }
    get max() { return this.#node.max; }
    get successor() { return this.#own(this.#node.successor); }
    get predecessor() { return this.#own(this.#node.predecessor); }
    #own(port) {
      if (this.#ports.includes(port)) return this.#ports.indexOf(port);
      throw new Slip("the edges that it runs on have no orientation");
    }
    $port(port) { return (typeof port === "number" ? this.#ports[port] : undefined) ?? noSuchPort(port); }
    neighbor(port) { return this.#node.neighbor(this.$port(port)); }
    random(bound) { return this.#choices ? 0 : this.#node.random(bound); }
    chance(probability) { return this.#choices ? probability >= 1 : this.#node.chance(probability); }
    choose(bound) { return this.#choices ? this.#choices.choose(0, bound) : this.#node.choose(bound); }
  }`) as (...parts: unknown[]) => RestrictedClass;
  const Bound = bind(fields, narrowed, noSuchPort, Slip);
  refuseOthers(Bound, "a node", ["degree", ...Object.keys(specs), ...constants]);
  return Bound;
}

export interface Layer {
  readonly protocol: Protocol;
  /** A node as this layer sees it. With `choices` it serves only to ask whether the node is enabled: they answer `node.choose`, and draws are fixed. */
  view(node: View, choices?: Choices): Restricted;
  /** 1 for a whole node at which this layer can move. */
  readonly enabled: Share;
  readonly tally: Share;
  /** A share of the layer's view as one of the whole node. It is the same function each time, as a host's memory needs. */
  lowered(share: Share): Share;
}

export function createLayer(protocol: Protocol, view: Layer["view"]): Layer {
  const choices = new Choices(givenDraws([]));
  const shares = new Map<Share, Share>();
  return {
    protocol,
    view,
    enabled(node: unknown): number {
      const seen = view(node as View, choices);
      return Math.min(1, choices.options(() => protocol.move(seen, nextFor(protocol, seen))).length);
    },
    tally: (node: unknown): number => shareOf("tally", protocol.tally?.(node)),
    lowered(share: Share): Share {
      const lowered = shares.get(share) ?? ((node: unknown): number => share(view(node as View)));
      shares.set(share, lowered);
      return lowered;
    },
  };
}

/** A `next` that starts as a view's fields, and takes no others. */
export function nextFor({ fields }: Protocol, view: View): Members {
  const next: Members = {};
  for (const name in fields) next[name] = Array.isArray(view[name]) ? [...view[name]] : view[name];
  return Object.seal(next);
}

type Test = (node: Restricted, index: number) => boolean;

export class LayerSystem implements HostedSystem<Restricted> {
  readonly #whole: HostedSystem<View>;
  readonly #layer: Layer;

  constructor(whole: System<unknown>, layer: Layer) {
    this.#whole = whole as HostedSystem<View>;
    this.#layer = layer;
  }

  get params(): unknown {
    return this.#whole.params;
  }

  get nodes(): number {
    return this.#whole.nodes;
  }

  get enabled(): number {
    return this.#whole.enabled === 0 ? 0 : this.#whole.$sum(this.#layer.enabled);
  }

  get tally(): number {
    return this.$sum(this.#layer.tally);
  }

  $sum(share: Share): number {
    return this.#whole.$sum(this.#layer.lowered(share));
  }

  node(index: number): Restricted {
    return this.#layer.view(this.#whole.node(index));
  }

  name(index: number): string {
    return this.#whole.name(index);
  }

  neighbor(index: number, port: number): number {
    return this.#whole.neighbor(index, this.node(index).$port(port));
  }

  every(test: Test): boolean {
    return this.#whole.every((node, index) => test(this.#layer.view(node), index));
  }

  count(test: Test): number {
    return this.#whole.count((node, index) => test(this.#layer.view(node), index));
  }

  names(test: Test): string[] {
    return this.#whole.names((node, index) => test(this.#layer.view(node), index));
  }
}

refuseOthers(LayerSystem, "system", []);
