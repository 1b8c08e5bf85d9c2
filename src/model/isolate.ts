let copies = 0;

/**
 * Returns a copy of a function that the JIT compiler profiles apart from the original. One copy for each protocol
 * keeps hot call sites monomorphic however many protocols a thread runs.
 *
 * The copy is compiled from the function's text, so the function must use nothing but its arguments and globals.
 * Each `FIXED.name` in it is replaced by that value of `fixed`, so code that a switch turns off is not compiled at all.
 */
export function isolate<Code extends (...args: never[]) => unknown>(
  code: Code,
  fixed: Readonly<Record<string, number | boolean>> = {},
): Code {
  return isolateText(String(code).replace(/\bFIXED\.(\w+)/g, (_, name) => `(${fixed[name]})`)) as Code;
}

/** Evaluates an expression likewise. */
export function isolateText(expression: string): unknown {
  // V8 would share the profile of identical source texts.
  return new Function(`"use strict"; return ${expression} // copy ${copies++}`)();
}
