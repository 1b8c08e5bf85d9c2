// The regularized incomplete beta function and its inverse, which simple-statistics lacks.
export { default as betainc } from "@stdlib/math-base-special-betainc";
export { default as betaincinv } from "@stdlib/math-base-special-betaincinv";
