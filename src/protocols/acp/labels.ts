import { CoppiceError } from "../../errors.js";
import { shared } from "../../shared-memory.js";

/** No such member, or no way to it. */
export const NOBODY = -2;

/**
 * The prefix labels of a rooted tree. A label is the child indices on the way down from the root. Written out, the
 * labels of a path would take n² memory, so each node keeps the span of its subtree in preorder instead: one label is a
 * prefix of another exactly when its span contains the other's.
 */
export interface Labels {
  /** Absent when the members are 0 to n − 1. All the arrays go by position in this list. */
  readonly members?: readonly number[];
  readonly positions?: ReadonlyMap<number, number>;
  readonly parent: Int32Array;
  readonly spanStart: Int32Array;
  readonly spanEnd: Int32Array;
  readonly childOffsets: Int32Array;
  readonly children: Int32Array;
}

type Allocate = (length: number) => Int32Array;

function label(parent: Int32Array, allocate: Allocate): Labels {
  const size = parent.length;
  const childOffsets = allocate(size + 1);
  for (const above of parent) if (above >= 0) childOffsets[above]++;
  for (let at = 0; at < size; at++) childOffsets[at + 1] += childOffsets[at];
  const children = allocate(size);
  for (let at = size - 1; at >= 0; at--) if (parent[at] >= 0) children[--childOffsets[parent[at]]] = at;

  const spanStart = allocate(size);
  const spanEnd = allocate(size);
  const preorder: number[] = [];
  for (const stack = size > 0 ? [parent.indexOf(-1)] : []; stack.length > 0 && stack[0] >= 0; ) {
    const at = stack.pop() as number;
    spanStart[at] = preorder.length;
    spanEnd[at] = preorder.push(at);
    for (let child = childOffsets[at + 1] - 1; child >= childOffsets[at]; child--) stack.push(children[child]);
  }
  if (preorder.length !== size) throw new CoppiceError("BAD_GRAPH", "the parents do not form one tree");
  for (const at of preorder.reverse()) {
    if (parent[at] >= 0) spanEnd[parent[at]] = Math.max(spanEnd[parent[at]], spanEnd[at]);
  }
  return { parent, spanStart, spanEnd, childOffsets, children };
}

/** Labels nodes 0 to n − 1 from node 0, in shared memory. */
export function labelNodes(parents: Int32Array): Labels {
  const allocate = (length: number): Int32Array => shared(Int32Array, length);
  const parent = allocate(parents.length);
  parent.set(parents);
  parent[0] = -1;
  return label(parent, allocate);
}

type ParentList = readonly (readonly [member: number, parent: number])[];

/** The members on one thread are all given the same list, and share its labels. */
const labelled = new WeakMap<ParentList, Labels>();

export function labelMembers(parents: ParentList): Labels {
  const known = labelled.get(parents);
  if (known) return known;
  const members = parents.map(([member]): number => member);
  const positions = new Map(members.map((member, at): [number, number] => [member, at]));
  const parent = Int32Array.from(parents, ([, above]): number => positions.get(above) ?? -1);
  const labels = { members, positions, ...label(parent, (length): Int32Array => new Int32Array(length)) };
  labelled.set(parents, labels);
  return labels;
}

function positionOf({ positions, parent }: Labels, member: number): number {
  if (positions) return positions.get(member) ?? -1;
  return member >= 0 && member < parent.length ? member : -1;
}

function memberAt({ members }: Labels, at: number): number {
  if (at < 0) return NOBODY;
  return members ? members[at] : at;
}

export function contains(labels: Labels, member: number): boolean {
  return positionOf(labels, member) >= 0;
}

export function rootOf(labels: Labels): number {
  return memberAt(labels, labels.parent.indexOf(-1));
}

export function parentOf(labels: Labels, member: number): number {
  const at = positionOf(labels, member);
  return at < 0 ? NOBODY : memberAt(labels, labels.parent[at]);
}

export function areNeighbours(labels: Labels, one: number, other: number): boolean {
  return other >= 0 && (parentOf(labels, one) === other || parentOf(labels, other) === one);
}

/** Where in `children` the child of `at` is whose span holds `goal`. */
function branchToward({ childOffsets, children, spanStart }: Labels, at: number, goal: number): number {
  let low = childOffsets[at];
  let high = childOffsets[at + 1] - 1;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (spanStart[children[middle]] <= spanStart[goal]) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Self-routing between two different members: down if the label of `from` is a prefix of the target's, else up. */
export function nextHop(labels: Labels, from: number, target: number): number {
  const at = positionOf(labels, from);
  const goal = positionOf(labels, target);
  if (at < 0 || goal < 0) return NOBODY;
  const below = labels.spanStart[goal] > labels.spanStart[at] && labels.spanStart[goal] < labels.spanEnd[at];
  return memberAt(labels, below ? labels.children[branchToward(labels, at, goal)] : labels.parent[at]);
}

export function isUnder(labels: Labels, member: number, top: number): boolean {
  const [at, above] = [positionOf(labels, member), positionOf(labels, top)];
  return labels.spanStart[at] >= labels.spanStart[above] && labels.spanStart[at] < labels.spanEnd[above];
}

/** Infinity if either is not in the tree. */
export function hopsBetween(labels: Labels, from: number, target: number): number {
  let hops = 0;
  for (let at = from; at !== target; at = nextHop(labels, at, target), hops++)
    if (at === NOBODY) return Number.POSITIVE_INFINITY;
  return hops;
}

export function neighboursOf(labels: Labels, member: number): number[] {
  const at = positionOf(labels, member);
  if (at < 0) return [];
  const { childOffsets, children, parent } = labels;
  const around = [...children.subarray(childOffsets[at], childOffsets[at + 1])];
  if (parent[at] >= 0) around.push(parent[at]);
  return around.map((neighbour): number => memberAt(labels, neighbour));
}

/** Writes a member's label out. The root's is empty. */
export function labelOf(labels: Labels, member: number): number[] {
  const indices: number[] = [];
  for (let at = positionOf(labels, member); at >= 0 && labels.parent[at] >= 0; at = labels.parent[at]) {
    const above = labels.parent[at];
    indices.push(branchToward(labels, above, at) - labels.childOffsets[above]);
  }
  return indices.reverse();
}
