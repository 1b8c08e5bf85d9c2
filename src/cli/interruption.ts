const controller = new AbortController();

export const interruption = {
  get happened(): boolean {
    return controller.signal.aborted;
  },

  /** From this call on, Ctrl-C or SIGTERM aborts the returned signal. A second one ends the process at once. */
  signal(): AbortSignal {
    for (const name of ["SIGINT", "SIGTERM"] as const) {
      if (process.listenerCount(name) === 0) process.once(name, () => controller.abort());
    }
    return controller.signal;
  },
};
