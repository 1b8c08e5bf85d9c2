// The same small service as an actor, and behind comlink.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Endpoint, expose } from "comlink";
import { defineActor } from "coppice";

export type Add = (order: { by: number }) => { sum: number };

function add(state: { sum: number }, { by }: { by: number }): { sum: number } {
  state.sum += by;
  return { sum: state.sum };
}

if (workerData === "comlink") expose(add.bind(undefined, { sum: 0 }), parentPort as MessagePort & Endpoint);

export default defineActor({ name: "adder", init: (): { sum: number } => ({ sum: 0 }), onInput: add });
