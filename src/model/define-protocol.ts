import { CoppiceError } from "../errors.js";
import { strayKey } from "../known-options.js";
import { clashOf, compose, type EdgeTest } from "./compose.js";
import { showsChoice } from "./copies.js";
import { declarationProblem } from "./declarations.js";
import { type FieldSpec, fieldProblem, type StateOf } from "./field-spec.js";
import type { NodeView } from "./node-view.js";
import type { DeclaredParams, ParamsOf } from "./params.js";
import type { Behavior, ConstantSpec, Protocol, Traits } from "./protocol.js";
import { firstDeferred, kindOf } from "./slip.js";

/** The part of a definition that the types of its code are inferred from. */
interface Declarations<Params, Fields, OnNode extends string, OnEdge extends string, Rule extends string> {
  readonly params?: Params;
  readonly nodeConstants?: Readonly<Record<OnNode, ConstantSpec>>;
  readonly edgeConstants?: Readonly<Record<OnEdge, ConstantSpec>>;
  readonly fields: Fields;
  readonly rules: readonly Rule[];
}

/** `NoInfer` around the whole would have these worked out before the fields' own functions had been looked at. */
type TypedBehavior<Params, State, Below, OnNode extends string, OnEdge extends string, Rule extends string> = Behavior<
  NoInfer<Params>,
  NoInfer<State>,
  NoInfer<NodeView<State & Below, Params, OnNode, OnEdge>>,
  NoInfer<Rule>
>;

/** The part of a definition that puts it on top of another. */
interface Layering<State, Params, OnNode extends string, OnEdge extends string> {
  /** A protocol that runs underneath this one, which may read its fields, parameters and constants. */
  readonly base?: Protocol<State, Params, OnNode, OnEdge>;
  /** Which of a node's ports this protocol runs on, by the base's state. Default: all. */
  edges?(node: NoInfer<NodeView<State, Params, OnNode, OnEdge>>, port: number): boolean;
}

const KEYS =
  "kind name topology minNodes refuse exclusive silent randomized chooses policy fairness params nodeConstants edgeConstants fields " +
  "rules move legitimate property tally potential pointers marks outputs invariants mayStart metrics base edges";
const READINGS = ["outputs", "pointers", "marks", "invariants", "metrics"] as const;
const VIEW_MEMBERS = "params nodes max degree successor predecessor neighbor random chance back constructor node";
const RESULT_MEMBERS =
  "protocol policy params graph seed trial status error converged stopped legitimate nodes edges moves rules steps " +
  "rounds cycleLength workers cutEdges seconds recoveries network outputs";

/** Defines a rule protocol. The types of `node`, `next` and `system` are inferred from the definition. */
export function defineProtocol<
  Field extends string,
  const Rule extends string,
  Param extends string = never,
  OnNode extends string = never,
  OnEdge extends string = never,
  const Values = unknown,
  const Specs = unknown,
  BaseState = unknown,
  BaseParams = unknown,
  OnBaseNode extends string = never,
  OnBaseEdge extends string = never,
>(
  definition: Traits &
    Layering<BaseState, BaseParams, OnBaseNode, OnBaseEdge> &
    Declarations<
      DeclaredParams<Param, Values>,
      Specs &
        Readonly<
          Record<
            Field,
            FieldSpec<ParamsOf<Param, Values> & NoInfer<BaseParams>, NoInfer<OnNode | OnEdge | OnBaseNode | OnBaseEdge>>
          >
        >,
      OnNode,
      OnEdge,
      Rule
    > &
    TypedBehavior<
      ParamsOf<Param, Values> & BaseParams,
      StateOf<Field, Specs>,
      BaseState,
      OnNode | OnBaseNode,
      OnEdge | OnBaseEdge,
      Rule
    >,
): NoInfer<
  Protocol<
    StateOf<Field, Specs> & BaseState,
    ParamsOf<Param, Values> & BaseParams,
    OnNode | OnBaseNode,
    OnEdge | OnBaseEdge
  >
>;
export function defineProtocol(definition: Partial<Pick<Protocol, "move">>): Protocol {
  const { base, edges, ...own } = {
    topology: "connected",
    minNodes: 1,
    exclusive: true,
    silent: true,
    randomized: false,
    chooses: showsChoice(definition?.move),
    policy: "fifo",
    fairness: "none",
    params: {},
    nodeConstants: {},
    edgeConstants: {},
    pointers: {},
    marks: {},
    outputs: {},
    invariants: {},
    metrics: {},
    ...definition,
    kind: "protocol",
  } as unknown as Protocol & { base?: Protocol; edges?: EdgeTest };
  const checked = (protocol: Protocol, problem: string | undefined = problemOf(protocol)): Protocol => {
    if (problem) throw new CoppiceError("BAD_DEFINITION", `protocol ${own.name ?? "without a name"}: ${problem}`);
    return protocol;
  };
  checked(own, problemOf(own) ?? layeringProblem(own, base, edges));
  return base ? checked(compose(base, own, edges)) : own;
}

function layeringProblem(own: Protocol, base: Protocol | undefined, edges: EdgeTest | undefined): string | undefined {
  if (base === undefined) return edges === undefined ? undefined : "edges are selected by a base, and it has none";
  if (base?.kind !== "protocol")
    return `its base must be a protocol, such as bfsTree from "coppice", not ${kindOf(base)}`;
  if (edges !== undefined && typeof edges !== "function") return "edges must be a function of a node and a port";
  return clashOf(base, own, edges);
}

function problemOf(protocol: Protocol): string | undefined {
  const { name, fields, rules, nodeConstants, edgeConstants, pointers, outputs } = protocol;
  if (typeof name !== "string" || name === "") return "it needs a name";
  const stray = strayKey(protocol, KEYS);
  if (stray) return `a definition has no key ${stray}`;
  if (Object.keys(fields ?? {}).length === 0) return "it needs at least one field";
  if (!Array.isArray(rules) || rules.length === 0) return "it needs a list of rule names";
  if (new Set(rules).size < rules.length) return "two rules have the same name";
  if (typeof protocol.move !== "function") return "it needs a move function";
  if (typeof protocol.legitimate !== "function") return "it needs a legitimate function";
  const declared = declarationProblem(protocol, READINGS, RESULT_MEMBERS);
  if (declared) return declared;
  const reserved = ["property", "closure"].find((name) => Object.hasOwn(protocol.invariants, name));
  if (reserved) return `an invariant cannot be called ${reserved}`;
  const flag = (["exclusive", "silent", "randomized", "chooses"] as const).find(
    (key) => typeof protocol[key] !== "boolean",
  );
  if (flag) return `${flag} must be true or false, not ${kindOf(protocol[flag])}`;
  const deferred = firstDeferred({ ...outputs, ...pointers, ...protocol.invariants, ...protocol.metrics, ...protocol });
  if (deferred) return deferred;
  const [badField] = Object.entries(fields).flatMap(([field, spec]) => fieldProblem(field, spec) ?? []);
  if (badField) return badField;
  const taken = new Set([...VIEW_MEMBERS.split(" "), ...(protocol.chooses ? ["choose"] : [])]);
  for (const member of [fields, nodeConstants, edgeConstants, pointers].flatMap(Object.keys)) {
    if (!/^[A-Za-z]\w*$/.test(member)) return `${member} is not a name: use letters, digits and _`;
    if (taken.has(member)) return `the name ${member} is taken`;
    taken.add(member);
  }
  return undefined;
}
