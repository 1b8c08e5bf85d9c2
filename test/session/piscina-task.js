import { threadId } from "node:worker_threads";
import { joinSession } from "coppice";

let joined;

export default async function task({ invite, words, keep, leavePending }) {
  joined ??= joinSession(invite);
  const { locks } = await joined;
  if (leavePending) return void locks.request(leavePending, () => {});
  if (keep) return new Promise((resolve) => locks.request(keep, () => new Promise(() => resolve(threadId))));
  await locks.request("a", async () => {
    const seen = words[0];
    await new Promise(setImmediate);
    words[0] = seen + 1;
  });
}
