import type { Protocol } from "../../model/protocol.js";
import type { Source } from "../../runtime/rules/definitions.js";
import type { TreesVerification, Verification, VerifyOptions, VerifyTreesOptions } from "./options.js";

export type {
  DaemonName,
  TreesVerification,
  TreeVerdict,
  Verification,
  VerifyOptions,
  VerifyProgress,
  VerifyTreesOptions,
  Witness,
  WitnessMove,
} from "./options.js";

/** Checks convergence, closure and the protocol's property over every start and every choice of the daemon. */
export async function verify(protocol: Source<Protocol>, options: VerifyOptions): Promise<Verification> {
  return (await import("./verify.js")).verify(protocol, options);
}

/** Runs `verify` on every tree of up to `nodes` nodes. */
export async function verifyTrees(protocol: Source<Protocol>, options: VerifyTreesOptions): Promise<TreesVerification> {
  return (await import("./verify.js")).verifyTrees(protocol, options);
}
