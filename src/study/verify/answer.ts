import { CoppiceError } from "../../errors.js";

/** A promise or a list is true whatever it holds, so a test that returned one could never fail. */
export function plainAnswer(test: string, answer: boolean): boolean {
  if (!((answer as unknown) instanceof Promise || Array.isArray(answer))) return answer;
  throw new CoppiceError("BAD_DEFINITION", `${test} must return true or false, not a promise or a list`);
}
