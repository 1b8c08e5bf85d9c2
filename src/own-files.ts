import { existsSync } from "node:fs";
import { CoppiceError } from "./errors.js";

/** Locates one of Coppice's modules, as a thread needs it. Pass `import.meta.url` as `base`. */
export function ownModule(path: string, base: string | undefined): URL {
  const url = base === undefined ? undefined : new URL(path, base);
  if (url && existsSync(url)) return url;
  throw new CoppiceError(
    "NOT_INSTALLED",
    'Coppice loads its own files as it runs, so it cannot be bundled. Mark "coppice" as external (esbuild: --external:coppice).',
  );
}

/** Imports such a module out of a bundler's sight, so that a bundled copy builds and then says what is wrong. */
export async function importOwn<Module>(path: string, base: string | undefined): Promise<Module> {
  return import(ownModule(path, base).href);
}
