import * as z from "zod/mini";
import { CoppiceError } from "../../errors.js";
import { Malformed } from "../../graph/malformed.js";
import { NameIndex, quoted } from "../../graph/names.js";
import { IllegalStep } from "../../model/execution.js";
import { count, listOf } from "../../runtime/trace/graph-reader.js";
import { type Audit, checkLine, type Line } from "../../runtime/trace/reader.js";
import { FloorChecker } from "./checker.js";

export interface FloorFindings {
  readonly kind: "floor";
  readonly algorithm: string;
  readonly nodes: number;
  readonly requests: number;
  readonly grants: number;
  readonly timeMs: number;
  /** The most grants to any one node between another's request and its grant. */
  readonly worstOvertaking: number;
}

/** A node's dealings with one resource. A trace does not number requests, so they are served oldest first. */
interface Account {
  readonly waiting: number[];
  held: number | undefined;
}

/** A node's name, and a time for each controller. JSON writes an endless time as null. */
type Registering = [string, ...(number | null)[]];

function isRegistering(row: unknown[]): boolean {
  const isTime = (time: unknown): boolean => time === null || typeof time === "number";
  return Array.isArray(row) && row.length > 1 && typeof row[0] === "string" && row.slice(1).every(isTime);
}

const headerSchema = z.object({
  ...{ algorithm: z.string(), grants: count, resources: z.array(z.string()), nodes: count },
  overtaking: z.optional(z.object({ bound: count, registeringMs: listOf<Registering>(isRegistering) })),
});
const TYPES = ["request", "grant", "release", "withdraw"];

/** Puts a floor trace's events to the checker that watched its run. */
export class FloorAudit implements Audit<FloorFindings> {
  progress = 0;
  private readonly header: z.infer<typeof headerSchema>;
  private readonly index = new NameIndex();
  private readonly names: string[] = [];
  /** By resource, and then by node. */
  private readonly accounts: Map<string, Account[]>;
  private readonly checker: FloorChecker;
  private readonly registering: Map<string, Registering>;
  private requests = 0;
  private grants = 0;
  private timeMs = 0;

  constructor(header: Line) {
    this.header = checkLine(headerSchema, header, "the header of a floor trace");
    this.accounts = new Map(this.header.resources.map((resource) => [resource, []]));
    const { bound: overtakingBound, registeringMs = [] } = this.header.overtaking ?? {};
    this.registering = new Map(registeringMs.map((row) => [row[0], row]));
    this.checker = new FloorChecker({ overtakingBound, nameOf: (node: number): string => quoted(this.names[node]) });
  }

  take({ type, node: name, resource, time, fence }: Line): void {
    const accounts = this.accounts.get(resource as string);
    if (!accounts || !TYPES.includes(type as string) || typeof name !== "string" || typeof time !== "number") {
      throw new Malformed("an event needs a type, a node, one of the header's resources and a time");
    }
    const node = this.index.intern(name);
    this.names[node] = name;
    accounts[node] ??= { waiting: [], held: undefined };
    try {
      this.check(type as string, node, resource as string, accounts[node], time, fence as number);
    } catch (error) {
      throw error instanceof CoppiceError ? new IllegalStep(error.message) : error;
    }
    this.timeMs = time;
    this.progress++;
  }

  /** A floor trace has no footer, and its header says how far the run meant to go. */
  end(): void {
    if (this.grants >= this.header.grants) return;
    throw new IllegalStep(
      `it ends after ${this.grants} of ${this.header.grants} grants: the run stalled, or the file was cut short`,
    );
  }

  findings(): FloorFindings {
    const { header, requests, grants, timeMs, checker } = this;
    const { algorithm, nodes } = header;
    return { kind: "floor", algorithm, nodes, requests, grants, timeMs, worstOvertaking: checker.worstOvertaking };
  }

  private registeringMs(node: number, resource: string): number {
    if (!this.header.overtaking) return 0;
    const row = this.registering.get(this.names[node]);
    if (!row) throw new Malformed(`the header's overtaking has no node ${quoted(this.names[node])}`);
    const controller = this.header.resources.indexOf(resource) % (row.length - 1);
    return (row[1 + controller] as number | null) ?? Number.POSITIVE_INFINITY;
  }

  private check(type: string, node: number, resource: string, account: Account, time: number, fence: number): void {
    const { checker } = this;
    if (type === "request") {
      account.waiting.push(++this.requests);
      checker.request(node, resource, this.requests, time, time + this.registeringMs(node, resource));
      return;
    }
    const request = type === "release" ? account.held : account.waiting.shift();
    if (request === undefined) {
      const lack = type === "release" ? "did not hold" : "had not asked for";
      throw new IllegalStep(
        `at ${time} ms, a ${type} by node ${quoted(this.names[node])}, which ${lack} ${quoted(resource)}`,
      );
    }
    if (type === "grant") {
      checker.grant(node, resource, request, time, { fence });
      account.held = request;
      this.grants++;
      return;
    }
    checker.end(node, resource, request);
    if (type === "release") account.held = undefined;
  }
}
