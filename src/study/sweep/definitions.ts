import { CoppiceError, usage } from "../../errors.js";
import type { ParamValues } from "../../model/params.js";
import { splitPolicy } from "../../runtime/definitions.js";
import { moduleDigest } from "../../runtime/digest.js";
import { importDefault, isModulePath, pinModule } from "../../runtime/modules.js";
import type { Code, ModulePaths } from "./code.js";

/** This thread's modules by digest. Editing a file while a sweep runs must not change its later rows. */
const pinned = new Map<string, { readonly kind?: unknown } | undefined>();

export async function loadByDigest(digest: string, path: string): Promise<{ readonly kind?: unknown } | undefined> {
  if (pinned.has(digest)) return pinned.get(digest);
  const module = pinModule(path);
  if (moduleDigest(module) !== digest)
    throw new CoppiceError("BAD_DEFINITION", `${path} has changed since this command began`);
  const definition = (await importDefault(module)) as { readonly kind?: unknown } | undefined;
  pinned.set(digest, definition);
  return definition;
}

/** Turns a sweep's names into code. A path is only a label here: what is loaded is this machine's file of that digest. */
export class Definitions {
  constructor(
    private readonly modules: Code["modules"],
    private readonly paths: ModulePaths,
  ) {}

  /** A built-in's name as it is, or the default export of a module. */
  async find<Exported>(source: string): Promise<string | Exported> {
    if (!isModulePath(source)) return source;
    const digest = this.modules[source];
    if (!Object.hasOwn(this.paths, digest)) throw new CoppiceError("MISMATCH", `this worker does not have ${source}`);
    const exported = await loadByDigest(digest, this.paths[digest]);
    // Text would be taken for the name of something else to load.
    if (exported instanceof Object && !(exported instanceof URL || "files" in exported)) return exported as Exported;
    throw new CoppiceError("BAD_DEFINITION", `the default export of ${source} is not a definition`);
  }

  async policy<Policy, Chosen>(
    text: string,
    load: (policy: string | Policy, params: ParamValues) => Promise<Chosen>,
  ): Promise<Chosen> {
    const { source, params } = splitPolicy(text);
    const found = await this.find<Policy & { readonly kind?: unknown }>(source);
    if (typeof found === "string" || found.kind === "policy") return load(found, params);
    usage(`the default export of ${source} is not a policy`);
  }
}
