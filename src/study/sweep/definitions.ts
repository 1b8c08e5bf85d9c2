import { CoppiceError } from "../../errors.js";
import type { Protocol } from "../../model/protocol.js";
import { importDefault, isModulePath, pinModule } from "../../runtime/modules.js";
import { type ChosenPolicy, loadPolicy, loadProtocol, splitPolicy } from "../../runtime/rules/definitions.js";
import { type Code, type ModulePaths, moduleDigest } from "./code.js";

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

  async protocol(source: string): Promise<Protocol> {
    return loadProtocol(await this.find<Protocol>(source, "protocol"));
  }

  async policy(text: string): Promise<ChosenPolicy> {
    const { source, params } = splitPolicy(text);
    return loadPolicy(await this.find<ChosenPolicy["definition"]>(source, "policy"), params);
  }

  private async find<Definition>(source: string, kind: string): Promise<string | Definition> {
    if (!isModulePath(source)) return source;
    const digest = this.modules[source];
    if (!Object.hasOwn(this.paths, digest)) throw new CoppiceError("MISMATCH", `this worker does not have ${source}`);
    const definition = await loadByDigest(digest, this.paths[digest]);
    if (definition?.kind === kind) return definition as Definition;
    throw new CoppiceError("USAGE", `the default export of ${source} is not a ${kind}`);
  }
}
