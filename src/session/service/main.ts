// What a service thread runs. Member actors live here, so that no application thread can hold up routing or renewals.
import { type MessagePort, threadId } from "node:worker_threads";
import { allowExit, type ExitNotice } from "../exit.js";
import type { ServiceRoute, Settings } from "../messages.js";
import { Route } from "../route.js";
import type { MemberOptions } from "../types.js";
import { openReception } from "./reception.js";
import { Session } from "./session.js";

/** Starts the thread's one session with its first member. Returns the thread's id, to which invited threads apply. */
export async function serve(
  name: string,
  settings: Settings,
  port: MessagePort,
  first: MemberOptions,
  exit: ExitNotice | undefined,
): Promise<number> {
  const session = new Session(settings, () => {
    if (exit) allowExit(exit);
    // This ends the thread, not the process, and closes every port that is still open.
    process.exit();
  });
  await session.connect();
  process.on("uncaughtException", (error) => session.onFailure(error));
  openReception(name, (route, { options, inviter }) => session.admit(route, options, inviter));
  session.admit((new Route() as ServiceRoute).usePort(port), first);
  exit?.port.once("message", () => session.onExit(() => allowExit(exit)));
  return threadId;
}
