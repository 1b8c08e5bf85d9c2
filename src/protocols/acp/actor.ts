import { usage } from "../../errors.js";
import { type ActorPlace, defineActor } from "../../model/actor.js";
import { advance, currentEntry } from "./advance.js";
import { newDelivery } from "./delivery/state.js";
import { onRound } from "./delivery/upkeep.js";
import type { AcpInput, Authority } from "./inputs.js";
import { contains } from "./labels.js";
import { afterDrift } from "./lease-rules.js";
import { expireAbsent } from "./live/ledger.js";
import { checkLease, keepAlive } from "./live/member-lease.js";
import { newMemberLease } from "./live/state.js";
import type { AcpMessage } from "./messages.js";
import { onInput } from "./on-input.js";
import { onMessage, readPost } from "./on-message.js";
import { lapseDelegations, onAuthority, onLinkReset } from "./repair.js";
import { closePolls } from "./requests.js";
import { type AcpState, type AcpTypes, NEVER, type Self, wakeAt } from "./state.js";
import { resyncIfDue } from "./watch.js";

const FENCES_PER_INCARNATION = 2 ** 40;

/** A fixed tree has no directory. A node's incarnation is all that survives a crash, so it stands for the epoch. */
function fixedAuthority(incarnation: number): Authority {
  const fenceStart = incarnation * FENCES_PER_INCARNATION;
  const fenceCeiling = Math.min(fenceStart + FENCES_PER_INCARNATION, Number.MAX_SAFE_INTEGER);
  return { epoch: incarnation + 1, until: NEVER, fenceStart, fenceCeiling };
}

const firstAuthority = fixedAuthority(0);

function missingConfig(): never {
  usage("it needs the config that acpOnTree returns");
}

function onAlarm(node: AcpState, self: Self): void {
  const { now } = self;
  const due: string[] = [];
  let next = NEVER;
  for (const { resource, alarm } of node.entries.values()) {
    if (alarm <= now) due.push(resource);
    else if (alarm < next) next = alarm;
  }
  node.alarm = NEVER;
  wakeAt(node, self, next);
  for (const resource of due) advance(node, self, resource, currentEntry(node, self, resource));
  closePolls(node, self);
  lapseDelegations(node, self);
  resyncIfDue(node, self);
}

function readOwnMail(node: AcpState, self: Self): void {
  if (node.ownMail === null) return;
  for (const message of node.ownMail) {
    if (message.type === "post") readPost(node, self, message);
    else onMessage(node, self, message, self.id);
  }
  node.ownMail = null;
}

/** The Aggregated Coordination Protocol: one node's part in the control of any number of floors. */
export const acp = defineActor({
  name: "acp",
  types: {} as AcpTypes,

  init: ({ config, incarnation }: ActorPlace<AcpTypes>): AcpState => ({
    tree: null,
    version: Number.MAX_SAFE_INTEGER,
    era: incarnation,
    ordering: null,
    controller: (config ?? missingConfig()).controller,
    authority: config.controller >= 0 && incarnation === 0 ? firstAuthority : null,
    highWater: 0,
    role: null,
    leaving: false,
    delivery: config.leaseMs !== config.loanMs ? newDelivery() : null,
    lease: config.leaseMs !== config.loanMs ? newMemberLease() : null,
    ledger: null,
    entries: new Map(),
    steps: 0,
    ticks: 0,
    lowCeiling: -1,
    alarm: NEVER,
    served: null,
    seen: null,
    delegations: null,
    groups: null,
    views: null,
    resyncAt: NEVER,
    delivered: null,
    applicants: null,
    ownMail: null,
    dropped: null,
  }),

  /** A controller that restarts on a fixed tree first waits out the leases that it has forgotten. */
  onStart(_node: AcpState, self: Self): void {
    const { controller, leaseMs, drift, tree } = self.config;
    if (controller >= 0 && !contains(tree, self.id)) {
      usage(`its config was made for a smaller tree, of ${tree.parent.length} nodes`);
    }
    if (controller >= 0 && self.incarnation > 0 && leaseMs !== NEVER)
      self.setTimer("resume", leaseMs / afterDrift(1, drift));
  },

  onMessage(node: AcpState, message: AcpMessage, from: number, self: Self): void {
    if (node.lease !== null) checkLease(node, self, node.lease);
    onMessage(node, self, message, from);
    readOwnMail(node, self);
  },

  onInput(node: AcpState, input: AcpInput, self: Self): void {
    if (node.lease !== null) checkLease(node, self, node.lease);
    onInput(node, self, input);
    readOwnMail(node, self);
  },

  onTimer(node: AcpState, timer: AcpTypes["timer"], self: Self): void {
    const { lease, ledger } = node;
    if (lease !== null) checkLease(node, self, lease);
    if (timer === "alarm") onAlarm(node, self);
    else if (timer === "resume") onAuthority(node, self, fixedAuthority(self.incarnation));
    else if (timer === "keep-alive" && lease !== null) keepAlive(node, self, lease);
    else if (timer === "absent" && ledger !== null) expireAbsent(node, self, ledger);
    else if (timer === "round" && node.delivery !== null) onRound(node, self, node.delivery);
    readOwnMail(node, self);
  },

  onLinkReset(node: AcpState, peer: number, self: Self): void {
    if (node.lease !== null) checkLease(node, self, node.lease);
    onLinkReset(node, self, peer);
    readOwnMail(node, self);
  },
});
