import { defineProtocol } from "../model/define-protocol.js";
import type { Protocol } from "../model/protocol.js";

/**
 * Elects the node with the greatest id, on any connected graph. Each node keeps the best id that it has heard of and
 * how far away that is. An id that nobody has counts its distance up to n, and is then dropped.
 */
export const idElection: Protocol<{ best: number; distance: number }, unknown, "id", never> = defineProtocol({
  name: "id-election",
  exclusive: false,
  nodeConstants: { id: { default: ({ shuffled }) => shuffled, min: 0, unique: true } },
  fields: { best: { max: ({ largest }) => largest.id }, distance: { max: ({ nodes }) => nodes - 1 } },
  rules: ["claim", "follow"],

  move(node, next) {
    let best = node.id;
    let distance = 0;
    for (let port = 0; port < node.degree; port++) {
      const other = node.neighbor(port);
      if (other.distance === node.max.distance) continue;
      if (other.best > best || (other.best === best && other.distance + 1 < distance)) {
        best = other.best;
        distance = other.distance + 1;
      }
    }
    if (node.best === best && node.distance === distance) return;
    next.best = best;
    next.distance = distance;
    return distance === 0 ? "claim" : "follow";
  },

  legitimate: (system) => system.enabled === 0,
  property: (system) =>
    system.every((node) => node.best === node.max.best) && system.count((node) => node.distance === 0) === 1,
  outputs: {
    leader(system) {
      const claimants = system.names((node) => node.best === node.id);
      return claimants.length === 1 ? claimants[0] : null;
    },
  },
});
