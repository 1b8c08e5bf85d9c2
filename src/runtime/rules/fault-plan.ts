// Decides which fault strikes a rule protocol next, and when. Time is counted in moves.
import { CoppiceError, checkInteger, usage } from "../../errors.js";
import { edgeCount, type Graph } from "../../graph/graph.js";
import { nodeName } from "../../graph/names.js";
import type { Protocol } from "../../model/protocol.js";
import { checkTime, FaultSchedule, parseFault, type TimedFault } from "../simulation/fault-schedule.js";
import { checkFault, type Fault, faultNamed, type PlannedFault } from "./fault-kinds.js";
import type { RuleFaultPlan } from "./options.js";

const CALM_AFTER = 100_000;
const MAX_DRAWN_FAULTS = 100_000;

export interface DueFault {
  /** Without one, it is time for the Byzantine nodes to lie. */
  readonly fault?: Fault;
  /** Whether a rate drew it, so that it is passed over if the graph or the protocol cannot take it. */
  readonly isDrawn?: boolean;
}

function planned(given: PlannedFault | string): PlannedFault {
  const { kind, nodes, at } = typeof given === "string" ? parseFault(given) : { kind: "", nodes: [], at: 0 };
  const fault: PlannedFault = typeof given === "string" ? { ...faultNamed(kind, nodes), at } : given;
  checkFault(fault, ["afterMoves", "at"]);
  if (fault.afterMoves !== undefined) checkInteger("afterMoves", fault.afterMoves, 0);
  if (fault.at !== undefined) checkInteger(`the time of ${fault.kind}, in moves,`, fault.at, 0);
  if (fault.at !== undefined && fault.afterMoves !== undefined) usage("a fault takes at or afterMoves, not both");
  return fault;
}

/** The faults that the options spell out, checked. */
function listedFaults({ faults = [], corruptFraction = 0, byzantine = 0 }: RuleFaultPlan): PlannedFault[] {
  if (!Array.isArray(faults)) usage('faults must be a list, such as ["remove-edge:a,b"]');
  const listed = faults.map(planned);
  if (corruptFraction !== 0) listed.unshift({ kind: "corrupt", fraction: corruptFraction });
  if (checkInteger("the number of Byzantine nodes", byzantine, 0) > 0)
    listed.push({ kind: "byzantine", count: byzantine });
  return listed;
}

function checkRates(plan: RuleFaultPlan, { name, topology }: Demands, graph: Graph, calmAfter: number): void {
  const { churn = 0, turnover = 0, edgeChurn = 0, partitions = 0 } = plan;
  const impossible = {
    turnover: turnover > 0 && topology === "ring",
    "edge churn": edgeChurn > 0 && (topology === "ring" || topology === "tree"),
    partitions: partitions > 0 && topology !== "any",
  };
  const [clash] = Object.entries(impossible).find(([, is]) => is) ?? [];
  if (clash)
    usage(`${name} needs a ${topology === "connected" ? "connected graph" : topology}, which ${clash} would break`);
  const expected = (((churn + turnover) * graph.nodes + edgeChurn * edgeCount(graph) + partitions) * calmAfter) / 1000;
  if (!(expected > MAX_DRAWN_FAULTS)) return;
  const [many, most] = [Math.round(expected), MAX_DRAWN_FAULTS].map((count) => count.toLocaleString("en"));
  const advice = "a rate is for each node or edge in 1,000 moves, so lower it or calmAfter";
  throw new CoppiceError("LIMIT", `these rates would give about ${many} faults, and the limit is ${most}: ${advice}`);
}

type Demands = Pick<Protocol, "name" | "topology">;

/** First come the faults without a time, each in its turn. The clock starts with the last of them. */
export class FaultQueue {
  private readonly untimed: PlannedFault[];
  private readonly schedule: FaultSchedule<DueFault>;
  private readonly graph: Graph;
  private clock = 0;

  constructor(plan: RuleFaultPlan, protocol: Demands, graph: Graph, seed: number) {
    const listed = listedFaults(plan);
    const { churn, turnover, edgeChurn, partitions, downtime, calmAfter = CALM_AFTER } = plan;
    checkRates(plan, protocol, graph, checkTime("calmAfter", Number.isFinite(calmAfter) ? calmAfter : Number.NaN));
    const timed = listed.flatMap((fault) => (fault.at === undefined ? [] : [{ fault, time: fault.at }]));
    const recurring = listed.some(({ kind }) => kind === "byzantine") ? {} : undefined;
    const rates = { churn, turnover, edgeChurn, partitions, downtime, calmAfter };
    this.untimed = listed.filter(({ at }) => at === undefined);
    this.schedule = new FaultSchedule<DueFault>(rates, graph, seed, { timed, recurring });
    this.graph = graph;
  }

  /** The first fault, if it is sure to meet the graph as it is now. */
  get first(): Fault | undefined {
    return this.untimed[0];
  }

  /** How many moves may be made before the next fault. The clock does not run until the system has `begun`. */
  movesAllowed(begun: boolean): number {
    if (this.untimed.length > 0) return this.untimed[0].afterMoves ?? Number.POSITIVE_INFINITY;
    return begun ? Math.max(0, Math.ceil(this.schedule.nextTime - this.clock)) : Number.POSITIVE_INFINITY;
  }

  /** Call after a segment that `movesAllowed(true)` limited. While nothing moves, time skips ahead to the next fault. */
  passed(moves: number, isAtRest: boolean): void {
    if (this.untimed.length > 0) return;
    const { nextTime } = this.schedule;
    this.clock = isAtRest && Number.isFinite(nextTime) ? nextTime : this.clock + moves;
  }

  take(): DueFault | undefined {
    if (this.untimed.length > 0) return { fault: this.untimed.shift() };
    if (!Number.isFinite(this.schedule.nextTime)) return undefined;
    const due = this.schedule.take();
    return "kind" in due ? { fault: this.named(due), isDrawn: true } : due;
  }

  private named(drawn: TimedFault): Fault {
    const { node, peer, nodes = [node, peer] } = drawn as { node?: number; peer?: number; nodes?: number[] };
    const names = nodes.flatMap((index) => (index === undefined ? [] : nodeName(this.graph, index)));
    return { kind: drawn.kind, nodes: names } as Fault;
  }
}
