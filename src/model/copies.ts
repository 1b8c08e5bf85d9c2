// A compiled view reads its members on demand, which is what makes it fast, and so a copy of it is empty. Only a
// protocol whose text copies one pays for views that hold their members. The probe refuses a copy that a package makes.
import type { Protocol } from "./protocol.js";

const moduleTexts = new WeakMap<object, readonly string[]>();

function withoutComments(texts: readonly string[]): string {
  return texts.join("\n").replace(/\/\*.*?\*\/|(^|\s)\/\/[^\n]*/gs, "");
}

/** Only a protocol that chooses pays for it, so that must be known before it runs. A call that is missed is an error. */
export function showsChoice(move: unknown, texts: readonly string[] = []): boolean {
  const [, name = "node"] = String(move).match(/^[^(]*\(\s*(\w+)/) ?? [];
  const code = withoutComments([String(move), ...texts]);
  return new RegExp(`\\b(node|${name})\\.choose\\(`).test(code);
}

/** Lets the helpers beside a definition count too, in what its text shows. */
export function noteTexts(definition: unknown, texts: readonly string[]): void {
  if (typeof definition !== "object" || definition === null) return;
  moduleTexts.set(definition, [...(moduleTexts.get(definition) ?? []), ...texts]);
  // An actor's definition is copied on its way to a host, and its init is not.
  if ("init" in definition && typeof definition.init === "function") moduleTexts.set(definition.init, texts);
  if ("chooses" in definition && "move" in definition && showsChoice(definition.move, texts)) definition.chooses = true;
}

const COPYING = /(?:\.\.\.|\bfor\s*\([^;)]*?\bin\s|(?:Object\.(?:keys|values|entries|assign)|structuredClone)\()\s*/g;
const MODULE_NAMES = /^(?:(?:export )?(?:const|let|var) (\w+)|import ([^"']*?) from)/gm;

export function moduleTextsOf(part: object): readonly string[] {
  return moduleTexts.get(part) ?? [];
}

export function textsOf(protocol: Protocol): string[] {
  const code = Object.values({ ...protocol.outputs, ...protocol.pointers, ...protocol });
  return [...moduleTextsOf(protocol), ...code.filter((part) => typeof part === "function").map(String)];
}

/** The probe traps this slip where its sample gets to it, and the text may show it elsewhere. */
export function indexesNeighborPort(protocol: Protocol, field: string): boolean {
  const name = field.replace(/\W/g, "\\$&");
  const direct = String.raw`\bnode\.neighbor\(\w+\)\.${name}\[`;
  const byBack = String.raw`\b(\w+)\.${name}\[\1\.back\]`;
  return new RegExp(`${direct}|${byBack}`).test(withoutComments(textsOf(protocol)));
}

/** Each call of `neighbor` gives a new object, which equals no other. */
export function comparesNeighbors(protocol: Protocol): boolean {
  const text = withoutComments(textsOf(protocol));
  const call = String.raw`\bnode\.neighbor\((?:[^()]|\([^()]*\))*\)`;
  const other = String.raw`(?!null\b|undefined\b|void\b)[\w$]`;
  const uses = (view: string): string =>
    String.raw`${view}\s*[!=]==?\s*${other}|(?<!\bnull|\bundefined)(?<=[\w\])])\s*[!=]==?\s*${view}(?!\s*[.?[\w])|\.(?:includes|indexOf|has)\(${view}\)`;
  // A name for it counts until it is first handed on, after which it may meet itself.
  const named = String.raw`\bconst (\w+) = ${call};(?:(?!\b\1\b(?!\.))[^}])*?(?:${uses(String.raw`(?<!\.)\b\1\b`)})`;
  return new RegExp(`${uses(call)}|${named}`).test(text);
}

/** Whether the innermost bracket that is open at the end of this code is a brace. */
function endsInBraces(code: string): boolean {
  for (let at = code.length - 1, depth = 0; at >= 0; at--) {
    depth += Number(")]}".includes(code[at])) - Number("([{".includes(code[at]));
    if (depth < 0) return code[at] === "{";
  }
  return false;
}

/** Any object that is copied or listed may be a view, unless the module itself holds it. */
export function copiesViews(protocol: Protocol): boolean {
  const text = withoutComments(textsOf(protocol));
  const held = Array.from(text.matchAll(MODULE_NAMES), ([, name, names]) => name ?? names.match(/\w+/g) ?? []).flat();
  const isHeld = new RegExp(String.raw`^(?:${["params", ...held].join("|")})(?:\.\w+)*\s*[,})]`);
  return Array.from(text.matchAll(COPYING)).some(({ 0: how, index }) => {
    if (how.startsWith("...") && !endsInBraces(text.slice(0, index))) return false;
    return how.startsWith("Object.assign") || !isHeld.test(text.slice(index + how.length));
  });
}

/** Whether these modules import a package, whose text is not among them. */
export function importsPackage(texts: readonly string[]): boolean {
  return /\b(?:from|import|require)\s*\(?["'](?![./]|coppice["']|node:)/.test(texts.join("\n"));
}

export function membersOf(view: object, names: readonly string[]): Record<string, unknown> {
  const members: Record<string, unknown> = {};
  for (const name of names) members[name] = (view as Record<string, unknown>)[name];
  return members;
}

/** Makes these getters of its class the view's own, so that a copy gets their values. */
export function expose(view: object, names: readonly string[]): void {
  for (const name of names) {
    const { get } = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(view), name) ?? {};
    Object.defineProperty(view, name, { get, enumerable: true });
  }
}

/** Has `console.log` and JSON show these members of a class's views, and none of its workings. */
export function showMembers(kind: { prototype: object }, names: readonly string[]): void {
  function value(this: object): object {
    return membersOf(this, names);
  }
  for (const key of ["toJSON", Symbol.for("nodejs.util.inspect.custom")])
    Object.defineProperty(kind.prototype, key, { value });
}
