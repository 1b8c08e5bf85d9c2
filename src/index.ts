export * from "./cluster/index.js";
export { CoppiceError, type ErrorCode } from "./errors.js";
export * from "./graph/index.js";
export type { Partitioner } from "./graph/partition.js";
export type { Pending } from "./model/actors/pending.js";
export { defineProtocol } from "./model/define-protocol.js";
export type { DeliveryContext, DeliveryPolicy, DeliveryScheduler } from "./model/delivery-policy.js";
export type { Neighbor, NodeView, PerPort, System } from "./model/node-view.js";
export type { GraphSize, ParamSpec, ParamValues } from "./model/params.js";
export {
  type Candidates,
  definePolicy,
  type ExactContext,
  type LazyScheduler,
  type Policy,
  type PolicyContext,
  type Scheduler,
} from "./model/policy.js";
export type { ConstantSpec, OutputValue, Protocol } from "./model/protocol.js";
export type { NamedState } from "./model/states.js";
export * from "./protocols/acp/index.js";
export * from "./protocols/index.js";
export * from "./report/index.js";
export * from "./runtime/actors/index.js";
export * from "./runtime/rules/index.js";
export * from "./runtime/simulation/index.js";
export { type PoolOptions, WorkerPool } from "./runtime/threads/pool.js";
export * from "./session/index.js";
export * from "./study/floor/index.js";
export * from "./study/index.js";
export * from "./study/sweep/index.js";
export * from "./study/verify/index.js";
