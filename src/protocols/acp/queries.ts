// Queries. The first node that knows says what state a resource is in, and the loans lead from there to its holders.
import { totalDemand } from "./demand.js";
import { modeName } from "./holds.js";
import { contains } from "./labels.js";
import { type Body, type SeekMessage, SHARED } from "./messages.js";
import { post } from "./post.js";
import { controllerOf, treeOf } from "./routing.js";
import type { AcpState, Entry, Self } from "./state.js";

type Inquiry = Body & { type: "inquiry" };

/** A borrower that has left the tree keeps its loan until the lease ends, but cannot be asked. */
function passOn(node: AcpState, self: Self, inquiry: Inquiry): void {
  const { resource, asker, ahead: borrowers, ...findings } = inquiry;
  const ahead = borrowers.filter((member): boolean => contains(treeOf(node, self), member));
  const member = ahead.pop();
  if (member === undefined) post(node, self, { member: asker }, { ...findings, type: "answer" });
  else post(node, self, { member }, { ...inquiry, ahead });
}

export function answerQuery(node: AcpState, self: Self, entry: Entry | undefined, seek: SeekMessage): void {
  const { resource } = seek;
  const controller = controllerOf(node, self, resource);
  const mode = entry?.loan && entry.holds.length + entry.borrowers.length > 0 ? entry.loan.mode : 0;
  passOn(node, self, {
    type: "inquiry",
    resource,
    asker: seek.origin,
    // Readers may be anywhere, so only the controller's loans lead to them all.
    ahead: entry?.loan?.mode === SHARED ? [controller] : [self.id],
    query: seek.subject,
    answeredBy: self.id,
    controller,
    state: mode === 0 ? "free" : modeName(mode),
    contended: entry !== undefined && totalDemand(entry) !== 0,
    holders: [],
  });
}

export function onInquiry(node: AcpState, self: Self, inquiry: Inquiry): void {
  const entry = node.entries.get(inquiry.resource);
  const { ahead, holders, state } = inquiry;
  const mode = entry?.loan && entry.holds.length + entry.borrowers.length > 0 ? modeName(entry.loan.mode) : "free";
  // The token may have moved on meanwhile, and holders of two turns must not be named together.
  if (entry === undefined || (mode !== state && holders.length > 0)) {
    passOn(node, self, inquiry);
    return;
  }
  const holds = entry.holds.length > 0 && !holders.includes(self.id);
  passOn(node, self, {
    ...inquiry,
    ahead: holds && mode === "exclusive" ? [] : [...ahead, ...entry.borrowers],
    holders: holds ? [...holders, self.id] : holders,
    state: holds ? mode : state,
    contended: inquiry.contended || totalDemand(entry) !== 0,
  });
}
