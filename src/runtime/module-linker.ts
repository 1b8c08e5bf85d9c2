// Runs a module and its imports from their pinned texts. Node and jiti would each read some kinds of file again, or
// keep them for ever, so they are given only packages and computed paths.
import { dirname, sep } from "node:path";
import { runInThisContext } from "node:vm";
import { createJiti } from "jiti";
import type { ModuleFile } from "./module-files.js";

const CODE = /\.(?:[cm]?[jt]s|json)$/;
const MODULE_SYNTAX = /(?:^|;|\*\/)\s*(?:import[\s{*"']|export[\s{*])/m;
/** CommonJS's names, and the two that jiti's transform puts in the place of `import` and `import.meta.resolve`. */
const PARAMETERS = "exports, require, module, __filename, __dirname, jitiImport, jitiESMResolve";

/** The exports of the first file. Wherever it is, its `import "coppice"` gets the copy given here. */
export async function link(files: readonly ModuleFile[], coppice: unknown): Promise<unknown> {
  const modules = new Map<string, { exports: unknown }>();

  /** A module that has begun gives what it has so far, which is how a cycle ends. */
  function exportsOf(file: ModuleFile, async: boolean): unknown {
    const begun = modules.get(file.path);
    if (begun) return begun.exports;
    const module: { exports: unknown } = { exports: {} };
    modules.set(file.path, module);
    const running = evaluate(file, module, async);
    return async ? Promise.resolve(running).then(() => module.exports) : module.exports;
  }

  function evaluate(file: ModuleFile, module: { exports: unknown }, async: boolean): unknown {
    const { path, imports } = file;
    const source = file.text.replace(/^\ufeff/, "").replace(/^#!/, "//");
    if (path.endsWith(".json")) {
      module.exports = parseJson(source, path);
      return;
    }
    // jiti's default interop puts a proxy around each import, which would slow every move.
    const jiti = createJiti(path, { virtualModules: { coppice }, interopDefault: false, moduleCache: false });
    const own = (specifier: string): ModuleFile | undefined =>
      files.find((other) => other.path === imports[specifier] && CODE.test(other.path));
    const require = (specifier: string): unknown => {
      const other = own(specifier);
      if (!other) return jiti(specifier);
      // Where it cannot wait, the transform turns `import` into `require`.
      return async || isCommon(file) ? exportsOf(other, false) : namespaceOf(other, exportsOf(other, false));
    };
    const load = async (specifier: string): Promise<unknown> => {
      const other = own(specifier);
      return other ? namespaceOf(other, await exportsOf(other, true)) : jiti.import(specifier);
    };
    // The transform would make CommonJS strict.
    const isPlain = isCommon(file) && !path.endsWith("ts") && !/\bimport\s*[(.]|\bawait\b/.test(source);
    const filename = path.replaceAll(sep, "/");
    const code = isPlain ? source : jiti.transform({ source, filename, ts: path.endsWith("ts"), async });
    const wrapped = `(${async && !isPlain ? "async " : ""}function (${PARAMETERS}) { ${code}\n})`;
    const { exports } = module;
    const given = [exports, Object.assign(require, jiti), module, path, dirname(path), load, jiti.esmResolve];
    const running = runInThisContext(wrapped, { filename: path }).apply(exports, given);
    refuseSyntaxError(exports);
    return running;
  }

  return exportsOf(files[0], true);
}

function isCommon({ path, text }: ModuleFile): boolean {
  return !/\.m[jt]s$/.test(path) && !MODULE_SYNTAX.test(text);
}

/** As in Node, the default export of JSON or CommonJS is the whole. */
function namespaceOf({ path }: ModuleFile, exports: unknown): unknown {
  const isModule = !/\.(?:json|cjs)$/.test(path) && (exports as { __esModule?: boolean } | null)?.__esModule;
  return isModule ? exports : { ...(exports as object), default: exports };
}

function parseJson(source: string, path: string): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    throw new SyntaxError(`${(error as Error).message} (${path})`);
  }
}

/** Text that does not parse is transformed into a module that exports the error. */
function refuseSyntaxError(exports: unknown): void {
  const failure = (exports as Record<string, Record<string, string> | undefined>).__JITI_ERROR__;
  if (failure) throw new SyntaxError(`${failure.message.trim()} (${failure.filename}:${failure.line})`);
}
