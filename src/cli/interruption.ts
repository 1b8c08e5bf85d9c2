export const INTERRUPTED = 130;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const controller = new AbortController();

function abort(): void {
  if (controller.signal.aborted) process.exit(INTERRUPTED);
  controller.abort();
}

export const interruption = {
  abort,

  get happened(): boolean {
    return controller.signal.aborted;
  },

  /** From this call on, Ctrl-C, SIGTERM or SIGHUP aborts the returned signal. A second one ends the process at once. */
  signal(): AbortSignal {
    for (const name of SIGNALS) if (process.listenerCount(name) === 0) process.on(name, abort);
    return controller.signal;
  },
};
