import { Bench } from "tinybench";

/** A contender does its job once. It may report the seconds that count, and how much work it did in them. */
export type Contender = () => Sample | Promise<Sample>;

export interface Sample {
  readonly seconds?: number;
  readonly work?: number;
}

export interface Figure {
  /** The median. */
  readonly seconds: number;
  /** Mean work for each median second. */
  readonly rate: number;
}

export interface Method {
  /** What `work` counts. */
  readonly unit?: string;
  readonly repeats?: number;
  readonly warmups?: number;
}

/** Times the contenders side by side and prints each one's median with its margin of error. */
export async function compare<Name extends string>(
  title: string,
  contenders: Record<Name, Contender>,
  { unit, repeats = 7, warmups = 2 }: Method = {},
): Promise<Record<Name, Figure>> {
  const bench = new Bench({
    iterations: repeats,
    time: 0,
    warmup: warmups > 0,
    warmupIterations: warmups,
    warmupTime: 0,
    throws: true,
  });
  const works = new Map<string, number[]>();
  for (const [name, contender] of Object.entries<Contender>(contenders)) {
    const done: number[] = [];
    works.set(name, done);
    const once = async (): Promise<{ overriddenDuration: number } | undefined> => {
      const { seconds, work = 1 } = await contender();
      done.push(work);
      return seconds === undefined ? undefined : { overriddenDuration: seconds * 1000 };
    };
    bench.add(name, once, { async: true });
  }
  await bench.run();

  console.log(`\n${title}`);
  const figures = {} as Record<Name, Figure>;
  for (const { name, result } of bench.tasks) {
    if (result.state !== "completed") throw new Error(`${name} did not complete`);
    const measured = (works.get(name) ?? []).slice(-repeats);
    const seconds = result.latency.p50 / 1000;
    const rate = measured.reduce((sum, work) => sum + work, 0) / measured.length / seconds;
    figures[name as Name] = { seconds, rate };
    const speed = unit === undefined ? "" : `  ${Math.round(rate).toLocaleString("en")} ${unit}/s`;
    console.log(`  ${name.padEnd(28)} ${seconds.toPrecision(3)} s ±${result.latency.rme.toFixed(0)}%${speed}`);
  }
  return figures;
}

/** Prints a figure beside its target. A miss fails the process, and bench/run.ts lists it again at the end. */
export function target(what: string, figure: number, bound: "at least" | "at most" | "under", limit: number): void {
  const met = bound === "at least" ? figure >= limit : bound === "at most" ? figure <= limit : figure < limit;
  console.log(`  ${met ? "met   " : "MISSED"} ${what}: ${Number(figure.toPrecision(3))} (${bound} ${limit})`);
  if (!met) process.exitCode = 1;
}
