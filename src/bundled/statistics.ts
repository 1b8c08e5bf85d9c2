// The one library for statistics is stdlib.
export { default as betainc } from "@stdlib/math-base-special-betainc";
export { default as betaincinv } from "@stdlib/math-base-special-betaincinv";
export { default as incrcovariance } from "@stdlib/stats-incr-covariance";
