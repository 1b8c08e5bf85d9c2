// A handler's use of its own state cannot be trapped without slowing every run, so its text is read once instead.
import { CoppiceError } from "../../errors.js";
import type { DefinedActor } from "../actor.js";
import { importsPackage, moduleTextsOf } from "../copies.js";
import { codeOf } from "../slip.js";

const ASSIGNS = String.raw`\s*=(?![=>])`;
/** After a key: it is assigned, alone or in a pattern or a loop, or it has a fallback. */
const SETS_OR_EXPECTS = String.raw`(?:\|\|)?${ASSIGNS}|(?:,[^;=]*)?[\]}]${ASSIGNS}|(?:of|in)\b|\?\?`;

/** A handler's code, in whose patterns @ stands for its first parameter. */
class HandlerText {
  readonly body: string;
  /** Undefined if the text gives that name to something else too. */
  private readonly first: string | undefined;

  constructor(handler: unknown) {
    const [, bare, first = bare, body = ""] =
      /^(?:(\w+)\s*=>|[^(]*\(\s*(\w+)[^)]*\)\s*(?:=>)?)(.*)/s.exec(codeOf(handler)) ?? [];
    this.body = body;
    this.first = first;
    const pattern = String.raw`\b(?:let|var|const)\s+(?:[[{][^=;]*)?@(?![.[])|@[\w\s,]*\)?\s*=>|(?:\bfunction\b[\w\s]*|\bcatch\s*)\([^)]*@`;
    if (this.has(pattern)) this.first = undefined;
  }

  find(pattern: string): RegExpMatchArray[] {
    if (!this.first) return [];
    return [
      ...this.body.matchAll(new RegExp(pattern.replaceAll("@", `(?<![\\w$]|[^.]\\.)${this.first}(?![\\w$])`), "gs")),
    ];
  }

  has(pattern: string): boolean {
    return this.find(pattern).length > 0;
  }

  /** Whether the state is used whole, and not only through its keys. */
  get handsStateOn(): boolean {
    return this.has(String.raw`@(?!\s*\??\.)`);
  }
}

/** A number, a text or the like cannot change in place: it may not be assigned or, unless as a reply, computed anew. */
function replacesValue(text: HandlerText, replies: boolean): boolean {
  if (text.has(String.raw`@\s*(?:[-+*/%|&^?]{0,2}=(?![=>])|\+\+|--)|(?:\+\+|--)@(?![.[])`)) return true;
  const returned = /=>|\bfunction\b/.test(text.body) ? "^" : String.raw`(?:^|\breturn)`;
  return !replies && text.has(String.raw`${returned}\s*(?:!@\s*(?:[;}]|$)|@\s*[-+*/])`);
}

/** The name may be used again for a part of the state or a copy, but not for a changed state or for nothing. */
function replacesObject(text: HandlerText): boolean {
  const isChanged = text.has(String.raw`@${ASSIGNS}\s*[[{](?!\s*\.\.\.@\s*[\]}])`);
  return (
    isChanged || (!/\b(?:for|while)\b/.test(text.body) && text.has(String.raw`@${ASSIGNS}[^;\n]*(?:[;\n]|$)(?!.*@)`))
  );
}

/** A key that a handler reads, though the state lacks it and no code could give it one. */
function unknownKey(actor: DefinedActor, handlers: readonly HandlerText[], state: object): string | undefined {
  const files = moduleTextsOf(actor.init);
  const all = [...files, ...Object.values(actor).filter((part) => typeof part === "function")].join("\n");
  const isHandedOn = handlers.some((text) => text.handsStateOn);
  const hasUnseenCode = files.length === 0 || importsPackage(files);
  const init = codeOf(actor.init);
  const hasAnyKey = !/(?:=>\s*\(|\breturn)\s*\{/.test(init) || /\.\.\.|\]\s*:/.test(init);
  const setsAnyKey = new RegExp(String.raw`\]\s*(?:\?\?|\|\|)?${ASSIGNS}|Object\.(?:assign|define)|Reflect\.set`);
  if (hasAnyKey || (isHandedOn && (hasUnseenCode || setsAnyKey.test(all)))) return undefined;
  const keys = handlers.flatMap((text) => text.find(String.raw`@\??\.(\w+)`).map(([, key]) => key));
  const isGiven = (key: string): boolean =>
    new RegExp(String.raw`(?<![\w$.])${key}\b|\.${key}\b\s*(?:${SETS_OR_EXPECTS})`).test(all);
  return keys.find((key) => !(key in state) && !isGiven(key));
}

function handlersOf(actor: DefinedActor): [name: string, handler: unknown][] {
  return Object.entries(actor).filter(([name]) => /^on[A-Z]/.test(name));
}

const handingOn = new WeakMap<DefinedActor, boolean>();

/** Whether a handler could send this state, or an object that is a part of it. */
export function maySendState(actor: DefinedActor, state: unknown): boolean {
  if (typeof state !== "object" || state === null) return false;
  const isFlat =
    state.constructor === Object && Object.values(state).every((part) => /number|boolean|string/.test(typeof part));
  if (!handingOn.has(actor))
    handingOn.set(
      actor,
      handlersOf(actor).some(([, handler]) => new HandlerText(handler).handsStateOn),
    );
  return !isFlat || handingOn.get(actor) === true;
}

function slipOf(actor: DefinedActor, state: unknown, isPart: boolean): string | undefined {
  const handlers = handlersOf(actor);
  const texts = handlers.map(([, handler]) => new HandlerText(handler));
  const isObject = typeof state === "object" && state !== null;
  const [name] =
    handlers.find(([name], at) =>
      isObject ? replacesObject(texts[at]) : replacesValue(texts[at], name === "onInput"),
    ) ?? [];
  const advice = isObject
    ? "change its keys in place"
    : "have init return an object, as in { count: 0 }, and change that in place";
  if (name) return `${name} replaces its state, which is lost when it returns: ${advice}`;
  const key = isObject && !isPart && !(state instanceof Promise) && unknownKey(actor, texts, state);
  return key ? `a handler uses ${key} of its state, which init does not return and nothing sets` : undefined;
}

const sound = new WeakSet<DefinedActor>();
let lastSound: DefinedActor | undefined;

/** Takes what `init` returned. An embedded part may get keys from its outer actor. */
export function checkState<State>(actor: DefinedActor, state: State, isPart: boolean = false): State {
  if (actor === lastSound) return state;
  const slip = sound.has(actor) ? undefined : slipOf(actor, state, isPart);
  if (slip) throw new CoppiceError("BAD_DEFINITION", slip);
  sound.add(actor);
  lastSound = actor;
  return state;
}
