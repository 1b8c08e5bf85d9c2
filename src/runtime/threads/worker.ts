// The entry point of every thread that Coppice starts: it calls the exports of whichever module it is asked for.
import { type MessagePort, parentPort } from "node:worker_threads";
import { type Endpoint, expose } from "comlink/dist/esm/comlink.mjs";
import { packError } from "../../packed-error.js";
import type { Outcome } from "./outcome.js";

async function call(moduleUrl: string, name: string | undefined, args: readonly unknown[]): Promise<Outcome> {
  try {
    const exports = await import(moduleUrl);
    return { value: name === undefined ? undefined : await exports[name](...args) };
  } catch (error) {
    return { error: packError(error) };
  }
}

export type Call = typeof call;

// A MessagePort is an EventTarget, which is all that comlink needs.
expose(call, parentPort as MessagePort & Endpoint);
