// What the main thread does for every command, so that no way of ending passes for a verdict or leaves half a file.

import { subscribe } from "node:diagnostics_channel";
import { fstatSync, rmSync, writeFileSync } from "node:fs";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { SCRATCH_CHANNEL } from "../draft.js";
import { exitStatuses, systemReason } from "../errors.js";
import { fail } from "./failure.js";
import { interruption } from "./interruption.js";

/** Files and folders that must not outlive the process. One that was finished has another name by then. */
const scratchPaths: string[] = [];

/** Call it on each thread that runs a command. */
export function guardProcess(): void {
  subscribe(SCRATCH_CHANNEL, (path) =>
    isMainThread ? scratchPaths.push(String(path)) : parentPort?.postMessage(path),
  );
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  if (!isMainThread) {
    Object.assign(process.stderr, workerData.terminal);
    parentPort?.on("message", interruption.abort).unref();
    return;
  }
  process.on("exit", () => {
    for (const path of scratchPaths) rmSync(path, { recursive: true, force: true });
  });
  guardOutput();
}

function guardOutput(): void {
  // After a plain stat of a pipe, Node's loader stops following symbolic links, and misses pnpm's packages.
  const output = fstatSync(1, { bigint: true });
  // Node takes a short write to a file for a whole one, and a disk that fills gives just that.
  if (output.isFile()) {
    process.stdout._write = (chunk: Buffer, _: string, done: (error?: Error) => void): void => {
      try {
        writeFileSync(1, chunk);
      } catch (error) {
        done(error as Error);
        return;
      }
      done();
    };
  }
  process.stderr.on("error", () => {});
  process.stdout.on("error", () => {});
  process.stdout.once("error", (error: NodeJS.ErrnoException) => {
    const cause = error.code === "EPIPE" ? "its reader has closed it" : systemReason(error);
    console.error(`coppice: cannot write to standard output: ${cause}`);
    process.on("exit", () => {
      // A reader such as `head` may have had all that it wants, and then success is no lie.
      if (error.code !== "EPIPE" || process.exitCode === 1) process.exitCode = exitStatuses.BAD_FILE;
    });
  });
}

/** A full heap aborts the main thread beyond all handling, where any other thread only ends with an error. */
export function runOnThread(entry: URL): void {
  const { isTTY, columns } = process.stderr;
  const worker = new Worker(entry, { argv: process.argv.slice(2), workerData: { terminal: { isTTY, columns } } });
  let hasFailed = false;
  interruption.signal().addEventListener("abort", () => worker.postMessage("abort"));
  // Output that has nowhere to go would hold the thread up.
  process.stdout.on("error", () => worker.stdout.resume());
  process.stderr.on("error", () => worker.stderr.resume());
  worker.on("message", (path) => scratchPaths.push(path));
  worker.on("error", (error) => {
    hasFailed = true;
    fail(error);
  });
  worker.on("exit", (status) => {
    if (!hasFailed) process.exitCode = status;
  });
}
