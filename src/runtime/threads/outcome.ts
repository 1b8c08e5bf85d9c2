import type { PackedError } from "../../packed-error.js";

/** How a call on another thread ended. */
export type Outcome = { readonly value: unknown } | { readonly error: PackedError };
