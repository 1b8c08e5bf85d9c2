// Imported before anything else, so that the first worker starts up while the arguments are still being parsed.

import { ownModule } from "../own-files.js";
import { defaultPool } from "../runtime/threads/pool.js";

if (process.argv[2] === "run") {
  defaultPool.warm(
    ["../runtime/rules/jobs.js", "../runtime/rules/free/shard.js"].map((path) => ownModule(path, import.meta.url)),
  );
}
