import type { ActorStep } from "../../model/actors/steps.js";
import type { RestoredGraph } from "./graph-reader.js";

/** Printable ASCII with no escape, which reads the same as Latin-1 and as JSON. */
const TEXT = String.raw`"([ !#-[\]-~]*)"`;
const WHOLE = String.raw`(?:0|[1-9]\d{0,14})`;
const STEP = new RegExp(
  String.raw`\{"kind":"(?:deliver","node":${TEXT},"from":${TEXT},"number":(${WHOLE})|timer","node":${TEXT},"timer":${TEXT}),"time":(${WHOLE}(?:\.\d+)?)\}\n`,
  "y",
);
/** Only a batch with a huge header is longer, and a string cannot be as long as a buffer. */
const MAX_BYTES = 1 << 22;

/** Reads a delivery or a timer as the writer writes one, faster than `JSON.parse`. Any other line is left to that. */
export class StepScanner {
  /** Past the line, after a scan that succeeded. */
  at = 0;
  private readonly names: RestoredGraph["names"];
  private bytes: Buffer | undefined = undefined;
  private text = "";

  constructor({ names }: RestoredGraph) {
    this.names = names;
  }

  scan(bytes: Buffer, at: number): ActorStep | undefined {
    if (bytes !== this.bytes) [this.bytes, this.text] = [bytes, bytes.toString("latin1", 0, MAX_BYTES)];
    STEP.lastIndex = at;
    const match = STEP.exec(this.text);
    if (!match) return undefined;
    this.at = STEP.lastIndex;
    const [node, time] = [this.names.find(match[1] ?? match[4]), Number(match[6])];
    if (node < 0) return undefined;
    if (match[1] === undefined) return { kind: "timer", node, timer: match[5], time };
    const from = this.names.find(match[2]);
    return from < 0 ? undefined : { kind: "deliver", node, from, number: Number(match[3]), time };
  }
}
