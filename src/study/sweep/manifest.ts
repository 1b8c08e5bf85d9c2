import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { writeWhole } from "../../draft.js";
import { CoppiceError, fileError } from "../../errors.js";
import type { Grid } from "./grid.js";
import { AXES, type AxisName } from "./kinds.js";
import type { Plan } from "./plan.js";

export const MANIFEST = "manifest.json";
const FORMAT = "coppice-sweep";
const VERSION = 2;
const DERIVED = ["summary.csv", "metrics.csv", "comparisons.csv", "growth.csv", "report.html"];

export function inFolder<Result>(folder: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    if (cause instanceof CoppiceError) throw cause;
    throw fileError(`use the folder ${folder}`, cause);
  }
}

/** Format 1 had two kinds of sweep, with one axis each. */
function fromVersion1({ grid, ...rest }: { grid?: Record<string, unknown> }): unknown {
  const isFloor = grid?.protocol === "floor";
  const axes = isFloor ? { load: grid.loads } : { init: grid?.inits };
  return { ...rest, grid: { ...grid, kind: isFloor ? "floor" : "rules", axes } };
}

/** Undefined if the folder is free for a new sweep. */
export async function readManifest(folder: string): Promise<Plan | undefined> {
  const path = join(folder, MANIFEST);
  // A kill between creating the manifest and writing it leaves it empty.
  const text = inFolder(folder, () => (statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8") : ""));
  if (text === "") {
    const taken = ["trials.csv", ...DERIVED].find((name) => existsSync(join(folder, name)));
    if (!taken) return undefined;
    throw new CoppiceError("MISMATCH", `${folder} holds a ${taken} that is not a sweep's: choose another folder`);
  }
  let manifest: { format?: unknown; version?: unknown; grid?: Record<string, unknown> } | null = null;
  try {
    manifest = JSON.parse(text);
  } catch {
    // Refused below, like any other file of that name.
  }
  if (manifest?.format === FORMAT && Number(manifest.version) > VERSION) {
    const versions = `format ${manifest.version}, and this release of Coppice reads up to ${VERSION}`;
    throw new CoppiceError("MISMATCH", `${path} has ${versions}: upgrade Coppice`);
  }
  const parsed = (await import("./schemas.js")).plan.safeParse(
    manifest?.version === 1 ? fromVersion1(manifest) : manifest,
  );
  if (manifest?.format === FORMAT && parsed.success) return parsed.data;
  throw new CoppiceError("MISMATCH", `${path} is damaged, or is not a sweep's manifest: choose another folder`);
}

function manifestText(plan: Plan): string {
  return `${JSON.stringify({ format: FORMAT, version: VERSION, node: process.version, ...plan }, null, 2)}\n`;
}

/** Fails if another sweep has claimed the folder meanwhile. */
export function createManifest(folder: string, plan: Plan): void {
  const path = join(folder, MANIFEST);
  inFolder(folder, () => {
    mkdirSync(folder, { recursive: true });
    const empty = statSync(path, { throwIfNoEntry: false })?.size === 0;
    try {
      writeFileSync(path, manifestText(plan), { flag: empty ? "w" : "wx" });
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "EEXIST" ? busy(folder, "began there at the same time") : error;
    }
  });
}

function busy(folder: string, how: string): CoppiceError {
  const advice = "Wait for it to finish, or choose another folder";
  return new CoppiceError("MISMATCH", `${folder} is in use by another sweep, which ${how}. ${advice}`);
}

/** For a folder that had no sweep at first. Another's rows must not be taken for a damaged file of this one. */
export async function requireStillNew(folder: string): Promise<void> {
  if (await readManifest(folder)) throw busy(folder, "began there at the same time");
}

/** Ending now would cut off the other sweep's rows, and replace its tables. */
export async function requireNotExtended(folder: string, { grid }: Plan): Promise<void> {
  if ((await readManifest(folder))?.grid.trials !== grid.trials) throw busy(folder, "has changed the number of trials");
}

/** For a sweep that is to have more trials. What was derived from the fewer must not pass for its result. */
export function replaceManifest(folder: string, plan: Plan): Promise<void> {
  for (const name of DERIVED) inFolder(folder, () => rmSync(join(folder, name), { force: true }));
  return writeWhole(join(folder, MANIFEST), manifestText(plan));
}

function refuse(folder: string, difference: string): never {
  throw new CoppiceError("MISMATCH", `${folder} holds a different sweep: ${difference}. Choose another folder`);
}

export function requireSameGrid(folder: string, stored: Grid, grid: Grid, extend: boolean = false): void {
  const flat = ({ protocol, kind, settings, trials, axes, ...rest }: Grid): Record<string, unknown> => {
    const lists = Object.entries(axes).map(([axis, values]) => [AXES[axis as AxisName], values]);
    return { protocol, ...rest, ...Object.fromEntries(lists), ...settings };
  };
  const [was, is] = [flat(stored), flat(grid)];
  const shown = (value: unknown): string => JSON.stringify(value) ?? "unset";
  const name = Object.keys({ ...was, ...is }).find((key) => !isDeepStrictEqual(was[key], is[key]));
  if (name) refuse(folder, `${name} is ${shown(was[name])} there and ${shown(is[name])} here`);
  if (grid.trials === stored.trials || (extend && grid.trials > stored.trials)) return;
  const advice = grid.trials > stored.trials ? " (--extend adds the rest)" : "";
  refuse(folder, `it has ${stored.trials} trials a cell, not ${grid.trials}${advice}`);
}

export function requireSameFiles(folder: string, stored: Plan, plan: Plan): void {
  const digests = ({ grid, survey, code }: Plan): [string, string | undefined][] => [
    ...Object.entries(code.modules).sort(),
    ...survey.graphs.flatMap(({ digest, starts }, at): [string, string | undefined][] => [
      [grid.graphs[at], digest],
      ...Object.entries(starts),
    ]),
  ];
  const now = digests(plan);
  const changed = digests(stored).find(([, digest], at) => digest !== now[at]?.[1]);
  if (!changed) return;
  const imports = Object.hasOwn(stored.code.modules, changed[0]) ? ", or a file that it imports," : "";
  refuse(folder, `${changed[0]}${imports} has changed since it began`);
}

/** Any release can summarize a sweep, but only the one that began it may add rows. */
export function requireSameEngine(folder: string, { code: stored }: Plan, { code }: Plan): void {
  if (stored.engine === code.engine) return;
  const which = stored.version === code.version ? "another build of Coppice" : "Coppice";
  refuse(folder, `it was begun by ${which} ${stored.version}, whose rows may differ from this one's`);
}
