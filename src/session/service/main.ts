// What a service thread runs. Member actors live here, so that no application thread can hold up routing or renewals.
import { threadId } from "node:worker_threads";
import type { Application, Settings } from "../messages.js";
import { Session } from "./session.js";

/** Starts the thread's one session with its first member. Returns the thread's id, to which invited threads apply. */
export async function serve(settings: Settings, first: Application): Promise<number> {
  // This ends the thread, not the process, and closes every port that is still open.
  const session = new Session(settings, () => process.exit());
  await session.connect();
  process.on("uncaughtException", (error) => session.onFailure(error));
  process.on("workerMessage", (application) => session.admit(application as Application));
  session.admit(first);
  return threadId;
}
