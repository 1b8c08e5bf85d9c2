import * as assert from "uvu/assert";

/** Asserts that `action` throws or rejects with a Coppice error of this code whose message matches. */
export async function fails(action, code, pattern) {
  let thrown;
  try {
    await action();
  } catch (error) {
    thrown = error;
  }
  assert.ok(thrown, `expected a ${code} error`);
  assert.is(thrown.code, code, thrown.stack);
  assert.match(thrown.message, pattern);
  return thrown;
}
