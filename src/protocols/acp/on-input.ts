import { CoppiceError } from "../../errors.js";
import { advance, currentEntry } from "./advance.js";
import { cast } from "./casts.js";
import { checkAudience, checkName, checkRequest, checkTerms } from "./checks.js";
import { sendCommand } from "./commands.js";
import { postSurely } from "./delivery/outbox.js";
import { hasJoined, setDistance } from "./groups.js";
import type { AcpInput } from "./inputs.js";
import { onPulse, onWoke } from "./live/member-lease.js";
import { leave, onAuthority, onTree } from "./repair.js";
import { decide, onRelease, onRequestInput } from "./requests.js";
import { treeOf } from "./routing.js";
import { startSeek } from "./seek.js";
import { type AcpState, type Entry, NEVER, SELF, type Self } from "./state.js";
import { unwatch, watch } from "./watch.js";

function moderate(node: AcpState, self: Self, input: AcpInput & { type: "deny" | "revoke" | "hand-off" }): void {
  const { type, resource } = input;
  if (!node.role?.moderator) self.emit({ type: "refused", input: type, resource });
  else if (input.type !== "revoke")
    postSurely(node, self, { member: input.member }, { type: type === "deny" ? type : "offer", resource });
  else if (node.delivery === null) startSeek(node, self, "revoke", resource, input.member ?? -1);
  else {
    // A repair can lose a seek. Links keep their order, so no post is overtaken by the token that another sets free.
    const members = input.member === undefined ? (treeOf(node, self).members ?? []) : [input.member];
    for (const member of members) postSurely(node, self, { member }, { type: "revoke", resource });
  }
}

/** Records an input about one resource, and returns the row that must then settle. */
function record(node: AcpState, self: Self, input: AcpInput & { resource: string }): Entry | undefined {
  const resource = checkName(input.resource);
  const entry = currentEntry(node, self, resource);
  switch (input.type) {
    case "request":
      checkRequest(self, entry, input);
      return onRequestInput(node, self, input) ?? entry;
    case "release":
    case "cancel":
      return onRelease(node, self, entry, input);
    case "decide":
      return decide(node, self, input, input.verdict) ?? entry;
    case "vote":
      postSurely(
        node,
        self,
        { member: input.member },
        { type: "vote", resource, request: input.request, inFavour: input.inFavour },
      );
      break;
    case "command":
      if (sendCommand(node, self, entry, input.request, checkAudience(input.to), input.payload)) break;
      self.emit({ type: "refused", input: "command", resource });
      break;
    case "watch":
      watch(node, self, resource);
      break;
    case "unwatch":
      unwatch(node, self, resource);
      break;
    case "query":
      startSeek(node, self, "query", resource, input.query);
      break;
    case "deny":
    case "revoke":
    case "hand-off":
      moderate(node, self, input);
      break;
    default:
      throw new CoppiceError("USAGE", `ACP has no input of type ${JSON.stringify((input as AcpInput).type)}`);
  }
  return entry;
}

export function onInput(node: AcpState, self: Self, input: AcpInput): void {
  switch (input.type) {
    case "tree":
      onTree(node, self, input);
      break;
    case "authority":
      onAuthority(node, self, input.authority);
      break;
    case "leave":
      leave(node, self);
      break;
    case "pulse":
      if (node.lease !== null) onPulse(node, self, node.lease);
      break;
    case "woke":
      if (node.lease !== null) onWoke(node, self, node.lease, input.sleptMs);
      break;
    case "role":
      checkTerms(input.role);
      node.role = input.role;
      break;
    case "join":
    case "quit":
      setDistance(node, self, checkName(input.group), SELF, input.type === "join" ? 0 : NEVER);
      if (!hasJoined(node, input.group)) node.delivery?.joinedAt.delete(input.group);
      else if (!node.delivery?.joinedAt.has(input.group)) node.delivery?.joinedAt.set(input.group, self.now);
      break;
    case "cast":
      cast(node, self, input);
      break;
    default:
      advance(node, self, input.resource, record(node, self, input));
  }
}
