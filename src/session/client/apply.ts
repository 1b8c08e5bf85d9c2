import { randomUUID } from "node:crypto";
import { BroadcastChannel, MessageChannel, threadId } from "node:worker_threads";
import { usage } from "../../errors.js";
import { shared } from "../../shared-memory.js";
import type { Member } from "../member-types.js";
import type { Application, MemberRoute } from "../messages.js";
import { passPort, Route } from "../route.js";
import type { Invite, MemberOptions } from "../types.js";
import { Connection } from "./connection.js";
import { SessionMember } from "./member.js";

/** How long the main thread has to pass the port on. */
const PATIENCE_MS = 50;

/** Resolves once the service thread at the other end of the route has admitted the member. */
export async function awaitMember(route: MemberRoute, where: Omit<Invite, "inviter">, label?: string): Promise<Member> {
  const connection = new Connection(route);
  return new SessionMember(connection, { ...where, inviter: await connection.joined }, label);
}

/** The port that it is given stays open until this thread ends, or the service thread closes it. */
function keepLifeline(): void {}

function applyByDetour(route: MemberRoute, application: Application): void {
  // The service thread takes this thread for dead if nothing here listens for its lifeline.
  process.off("workerMessage", keepLifeline).on("workerMessage", keepLifeline);
  route.useDetour(application.detour);
  const reception = new BroadcastChannel(application.session);
  reception.postMessage(application);
  reception.close();
}

/** Joins the service thread that an invite names. */
export async function apply(invite: Invite, options: MemberOptions): Promise<Member> {
  const { session, pid, inviter } = invite;
  if (pid !== process.pid) usage("the invite is from another process; processes share a session through NATS");
  const admitted = shared(Int32Array, 1);
  const application: Application = { session, options, inviter, threadId, detour: randomUUID(), admitted };
  const { port1, port2: port } = new MessageChannel();
  const route: MemberRoute = new Route();
  route.usePort(port1);
  passPort(invite.threadId, { ...application, port }).catch(() => route.close());
  const timer = setTimeout(() => Atomics.load(admitted, 0) || applyByDetour(route, application), PATIENCE_MS);
  try {
    return await awaitMember(route, { session, pid, threadId: invite.threadId }, options.label);
  } finally {
    clearTimeout(timer);
  }
}
