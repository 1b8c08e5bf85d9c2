export { Error as ERRORS_ONLY, logger, parse, type Spec, View } from "vega";
export { type Config, compile, type TopLevelSpec } from "vega-lite";
