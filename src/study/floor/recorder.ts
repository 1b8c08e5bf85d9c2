import type { Draft } from "../../draft.js";
import { nodeName, quotedName } from "../../graph/names.js";
import { grown } from "../../grown.js";
import type { ClientEvent } from "../../protocols/floor/client.js";
import { TraceFile } from "../../runtime/trace/file.js";
import { FloorChecker } from "./checker.js";
import type { Trial } from "./trial.js";

export interface Step extends Pick<ClientEvent, "node" | "resource" | "request" | "fence"> {
  /** A request is withdrawn when its node crashes or leaves. */
  readonly type: ClientEvent["type"] | "withdraw";
}

/** The overtaking bound, and for each node how long its request for each controller's resources takes to register. */
function* promiseText({ graph, promise }: Trial): Iterable<string> {
  if (!promise) return;
  yield `,"overtaking":{"bound":${promise.bound},"registeringMs":[`;
  for (let node = 0; node < graph.nodes; node++) {
    const times = Array.from({ length: promise.controllers }, (_, nth) => promise.registeringMs(node, nth));
    yield `${node > 0 ? "," : ""}${JSON.stringify([nodeName(graph, node), ...times])}`;
  }
  yield "]}";
}

/** Takes a trial's events in the order that they happened: it traces them, checks them and keeps the figures. */
export class Recorder {
  readonly checker: FloorChecker;
  readonly grantsByNode: Float64Array;
  readonly startedAt = performance.now();
  waits = new Float64Array(0);
  grants = 0;
  releases = 0;
  timeMs = 0;
  private readonly file: TraceFile | undefined;

  constructor(
    private readonly trial: Trial,
    draft: Draft | undefined,
  ) {
    const { graph, actor, load, params, config, promise, seed, options } = trial;
    this.checker = new FloorChecker({
      overtakingBound: promise?.bound,
      nameOf: (node: number): string => quotedName(graph, node),
    });
    this.grantsByNode = new Float64Array(graph.nodes);
    const [algorithm, { resources }, { grants }, { holdMs }] = [actor.name, config, config.meter, params];
    const { workers, faults, delay } = options;
    const run = { algorithm, load, grants, resources, holdMs, delay, faults, workers, seed, nodes: graph.nodes };
    this.file = draft && new TraceFile(draft, "floor", run, promiseText(trial));
  }

  get done(): boolean {
    return this.releases === this.trial.config.meter.grants;
  }

  record(event: Step, time: number): void {
    const { type, node, request } = event;
    const { config, promise } = this.trial;
    const resource = config.resources[event.resource];
    this.timeMs = time;
    if (this.file) this.trace(event, resource, time);
    if (type === "request") {
      this.checker.request(node, resource, request, time, time + (promise?.registeringMs(node, event.resource) ?? 0));
    } else if (type === "grant") {
      const waited = this.checker.grant(node, resource, request, time, event);
      if (this.grants === this.waits.length) this.waits = grown(this.waits, 1);
      this.waits[this.grants++] = waited;
      this.grantsByNode[node]++;
    } else {
      this.checker.end(node, resource, request);
      if (type === "release") this.releases++;
    }
  }

  flush(): void {
    this.file?.write([]);
  }

  private trace({ type, node, fence }: Step, resource: string, time: number): void {
    const name = JSON.stringify(nodeName(this.trial.graph, node));
    const tail = type === "grant" ? `,"fence":${fence}}\n` : "}\n";
    this.file?.add(`{"type":"${type}","node":${name},"resource":"${resource}","time":${time}${tail}`);
  }
}
