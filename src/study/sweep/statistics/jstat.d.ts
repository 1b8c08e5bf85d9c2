// jstat ships without types.
declare module "jstat" {
  const jStat: {
    /** The regularized incomplete beta function. */
    ibeta(x: number, a: number, b: number): number;
    studentt: { inv(p: number, freedom: number): number };
    normal: { inv(p: number, mean: number, sd: number): number };
  };
  export default jStat;
}
