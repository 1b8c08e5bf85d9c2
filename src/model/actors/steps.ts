// The steps of an execution of actors. `node` is the id of the actor that a step concerns.

/** A message is known by its sender and its number. An actor numbers its messages, timers and spawns in one series. */
interface MessageId {
  readonly from: number;
  readonly number: number;
  /** Its receiver. */
  readonly node: number;
}

/** What the actors' own doings make possible. */
export type Progress =
  | { readonly kind: "start"; readonly node: number }
  | ({ readonly kind: "deliver" } & MessageId)
  | { readonly kind: "timer"; readonly node: number; readonly timer: string }
  /** On reliable links, the actor learns that a peer has come to this incarnation. */
  | { readonly kind: "reset"; readonly node: number; readonly peer: number; readonly incarnation: number };

/** On datagram links. */
export type MessageFault = { readonly kind: "drop" | "duplicate" } & MessageId;

/** What can befall nodes and edges. One that would change nothing, as a crash of a node that is down, is passed over. */
export type SystemFault =
  /**
   * `crash`: it loses its timers, and all its state that is not durable.
   * `restart`: its next incarnation starts, after a crash if it was up.
   * `leave`: it crashes, loses its durable state too, and its neighbours get `onLinkDown`.
   * `join`: one that left starts afresh, and its neighbours get `onLinkUp`.
   * `pause`: its mail and timers wait until `resume`.
   */
  | { readonly kind: "crash" | "restart" | "leave" | "join" | "pause" | "resume"; readonly node: number }
  /** Both ends get `onLinkUp`. `constants` are the edge's, where the graph does not have it. */
  | {
      readonly kind: "add-edge";
      readonly node: number;
      readonly peer: number;
      readonly constants?: Readonly<Record<string, number>>;
    }
  /** Both ends get `onLinkDown`, and no mail passes between them. */
  | { readonly kind: "remove-edge"; readonly node: number; readonly peer: number }
  /** No mail passes between these nodes and the others, until `heal`. */
  | { readonly kind: "partition"; readonly nodes: readonly number[] }
  | { readonly kind: "heal" };

export type ActorStep = (
  | Progress
  | MessageFault
  | SystemFault
  | { readonly kind: "input"; readonly node: number; readonly input: unknown }
) & {
  /** Virtual time. Default: when the message or timer is due, or the time of the step before if that is later. */
  readonly time?: number;
  /** What its handlers drew, where a search chose that instead of the seed. */
  readonly draws?: readonly number[];
};

export function isFault({ kind }: ActorStep): boolean {
  return kind !== "deliver" && kind !== "timer" && kind !== "start" && kind !== "reset" && kind !== "input";
}
