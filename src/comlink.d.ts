// Comlink's ES module build ships without types, and it loads faster than the CommonJS one that has them.
declare module "comlink/dist/esm/comlink.mjs" {
  export * from "comlink";
}

declare module "comlink/dist/esm/node-adapter.mjs" {
  export default function nodeEndpoint(worker: import("node:worker_threads").Worker): import("comlink").Endpoint;
}
