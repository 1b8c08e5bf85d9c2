// Imported before anything else, so that the first worker starts up while the arguments are still being parsed.

import { defaultPool } from "../runtime/threads/pool.js";
import { threadModule } from "../runtime/threads/thread.js";

if (process.argv[2] === "run") {
  defaultPool.warm(
    ["../runtime/rules/jobs.js", "../runtime/rules/free/shard.js"].map((path) => threadModule(path, import.meta.url)),
  );
}
