import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ownModule } from "../../own-files.js";
import { splitPolicy } from "../../runtime/definitions.js";
import { codeDigest, moduleDigest } from "../../runtime/digest.js";
import { isModulePath, isStartModule, modulePath, pinModule } from "../../runtime/modules.js";
import type { Names } from "./grid.js";
import type { SweepOptions } from "./options.js";

/** The code that trials run, by content, so that it means the same on every machine. */
export interface Code {
  readonly version: string;
  /** The digest of the parts of Coppice that decide a row. */
  readonly engine: string;
  /** The digest of each of the user's modules, by the path that was given. */
  readonly modules: Readonly<Record<string, string>>;
}

/** Where this machine has each module, by digest. */
export type ModulePaths = Readonly<Record<string, string>>;

const ENGINE = /^(random\.js|(graph|model|policies|protocols|runtime|study\/(floor|statistics|sweep))\/.*\.js)$/;

let engine: Omit<Code, "modules"> | undefined;

export function engineCode(): Omit<Code, "modules"> {
  if (engine) return engine;
  const root = dirname(fileURLToPath(ownModule("../../random.js", import.meta.url)));
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => file.replaceAll("\\", "/"));
  const sources = files.filter((file) => ENGINE.test(file)).sort();
  const { version } = createRequire(import.meta.url)(join(root, "../package.json"));
  engine = {
    version,
    engine: codeDigest(sources.map((file) => readFileSync(join(root, file), "utf8"))),
  };
  return engine;
}

export function codeOf({ protocol, policies, algorithms }: Names, inits: SweepOptions["inits"]): Code {
  const sources = [protocol, ...algorithms, ...policies.map((policy) => splitPolicy(policy).source)]
    .filter(isModulePath)
    .concat([inits].flat().filter(isStartModule));
  return {
    ...engineCode(),
    modules: Object.fromEntries(sources.map((source) => [source, moduleDigest(pinModule(source))])),
  };
}

export function pathsOf(modules: Code["modules"]): ModulePaths {
  return Object.fromEntries(Object.entries(modules).map(([source, digest]) => [digest, modulePath(source)]));
}
