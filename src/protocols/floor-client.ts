import type { AcpConfig } from "./acp/config.js";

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
  readonly fence: number;
}

/** A fixed tree, and where each resource's token starts. */
export type FloorTree = Pick<AcpConfig, "tree" | "controller" | "controllers">;

export function homeOf({ controller, controllers }: FloorTree, resource: string): number {
  return controllers?.get(resource) ?? controller;
}
