// A pool of worker threads keeps a tally in one file. Without the lock, updates would overwrite each other.
//   node examples/guarded-file.js
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { joinSession, openSession } from "coppice";
import { Piscina } from "piscina";

let joined;

/** The pool's task. Each worker joins once, and keeps its member for as long as it lives. */
export default async function count(word) {
  const { invite, path } = Piscina.workerData;
  joined ??= joinSession(invite);
  const member = await joined;
  await member.locks.request(path, async () => {
    const tally = JSON.parse(await readFile(path, "utf8"));
    tally[word]++;
    await writeFile(path, JSON.stringify(tally));
  });
}

if (!Piscina.isWorkerThread) {
  const folder = await mkdtemp(join(tmpdir(), "tally-"));
  const path = join(folder, "tally.json");
  const words = ["ash", "elm", "oak"];
  await writeFile(path, JSON.stringify(Object.fromEntries(words.map((word) => [word, 0]))));

  const member = await openSession();
  const pool = new Piscina({
    filename: import.meta.url,
    minThreads: 4,
    maxThreads: 4,
    workerData: { invite: member.invite(), path },
  });
  await Promise.all(Array.from({ length: 300 }, (_, index) => pool.run(words[index % words.length])));
  console.log(await member.locks.request(path, { mode: "shared" }, () => readFile(path, "utf8")));

  await pool.destroy();
  await member.close();
  await rm(folder, { recursive: true });
}
