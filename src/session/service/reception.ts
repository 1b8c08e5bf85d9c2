// An application comes with its port, and also without one if the main thread is slow to pass that on.
import { BroadcastChannel, MessageChannel, type MessagePort } from "node:worker_threads";
import type { Application, ServiceRoute } from "../messages.js";
import { passPort, Route } from "../route.js";

export function openReception(session: string, admit: (route: ServiceRoute, application: Application) => void): void {
  /** For each member on a detour, what to do when its port arrives. */
  const awaited = new Map<string, (port: MessagePort) => void>();
  const isNew = (application: Application): boolean =>
    application.session === session && Atomics.exchange(application.admitted, 0, 1) === 0;

  process.on("workerMessage", (letter) => {
    const application = letter as Application & { readonly port: MessagePort };
    const { port, detour } = application;
    const arrive = awaited.get(detour);
    if (arrive) arrive(port);
    else if (isNew(application)) admit((new Route() as ServiceRoute).usePort(port), application);
    else port.close();
  });

  new BroadcastChannel(session).onmessage = (event): void => {
    const application = (event as { data: Application }).data;
    if (!isNew(application)) return;
    const { detour, threadId } = application;
    const route: ServiceRoute = new Route();
    // If the thread dies first, its port never arrives. One sent the other way is then closed, or refused.
    const { port1: lifeline, port2: port } = new MessageChannel();
    const died = (): unknown => awaited.has(detour) && route.close();
    const stopWaiting = (): void => {
      awaited.delete(detour);
      lifeline.close();
    };
    lifeline.once("close", died);
    // The other failure is that a listener of the application's threw, and so is alive.
    passPort(threadId, { port }).catch(({ code }) => code === "ERR_WORKER_MESSAGING_FAILED" && died());
    awaited.set(detour, (arrived) => {
      stopWaiting();
      route.usePort(arrived).post([]);
    });
    route.useDetour(detour).closed.then(stopWaiting);
    admit(route, application);
  };
}
