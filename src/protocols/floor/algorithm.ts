import type { AcpConfig } from "../acp/config.js";

/** A request is known by its resource and by a number that its node does not use twice. */
interface Key {
  readonly resource: string;
  readonly request: number;
}

/** What every floor-control algorithm takes. Only a holder releases; `next` numbers a request made in the same step. */
export type FloorInput =
  (Key & { readonly type: "request" }) | (Key & { readonly type: "release"; readonly next?: number });

export interface FloorGrant extends Key {
  readonly type: "grant";
  /** Higher than any before it for the resource. */
  readonly fence: number;
}

/** A fixed tree, and where each resource's token starts. */
export type FloorTree = Pick<AcpConfig, "tree" | "controller" | "controllers">;

/** The types of a floor-control algorithm that sends these messages. */
export interface FloorTypes<Message = unknown> {
  readonly message: Message;
  readonly input: FloorInput;
  readonly event: FloorGrant;
  readonly config: FloorTree;
}

/** The node that has a resource's token at the start. */
export function controllerOf({ controller, controllers }: FloorTree, resource: string): number {
  return controllers?.get(resource) ?? controller;
}
