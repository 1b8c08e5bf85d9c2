import type { SingleBar } from "cli-progress";

export interface Progress {
  /** With a `total`, a bar and the time left; without, a running count. */
  update(done: number, total?: number): void;
  stop(): void;
}

/** Shows progress on standard error, if that is a terminal. */
export async function showProgress(unit: string): Promise<Progress> {
  if (!process.stderr.isTTY) return { update: () => {}, stop: () => {} };
  const { default: library } = await import("cli-progress");
  let bar: SingleBar | undefined;
  return {
    update(done: number, total?: number): void {
      if (!bar) {
        const format = total ? `{bar} {value}/{total} ${unit}, {eta_formatted} left` : `{value} ${unit}`;
        bar = new library.SingleBar({ format, clearOnComplete: true, linewrap: true }, library.Presets.shades_classic);
        bar.start(total ?? 0, done);
      }
      bar.setTotal(total ?? 0);
      bar.update(done);
    },
    stop: () => bar?.stop(),
  };
}
