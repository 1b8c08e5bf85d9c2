import { actorConstants } from "../../model/assumptions.js";
import type { ReplayResult } from "../../study/replay.js";
import type { ChartSpec } from "../chart.js";
import { html, numeral } from "../html.js";
import type { Page } from "../page.js";
import {
  actorEndingText,
  assumptionRows,
  extentText,
  faultBoundsText,
  faultsText,
  plural,
  violationText,
} from "../wording.js";
import type { ActorRecording } from "./actor-recording.js";
import { MAX_SAMPLES, type Plot, type Sample } from "./curves.js";
import { outputFacts, PLAYER_SCRIPTS, playerMarkup, titleOf } from "./player-markup.js";
import { sequenceSection } from "./sequence.js";

const TRAFFIC = ["sent", "delivered", "dropped"];
/** A metric whose values span more than this ratio is plotted on a logarithmic axis. */
const WIDE_RATIO = 1000;

function metricPlots({ machine, sampler, curves, isTimed }: ActorRecording): Plot[] {
  const every = Math.ceil(sampler.samples.length / MAX_SAMPLES);
  const timed = sampler.samples
    .filter((_, at, all) => at % every === 0 || at === all.length - 1)
    .map(({ timeMs, values }): Sample => ({ x: timeMs, values: Object.values(values) }));
  const [samples, offset] = isTimed ? [timed, 0] : [curves.samples, TRAFFIC.length];
  return Object.keys(machine.actor.metrics).map((title, at) => {
    const values = samples.map((sample) => sample.values[offset + at]).filter(Number.isFinite);
    const isWide = Math.min(...values) > 0 && Math.max(...values) > WIDE_RATIO * Math.min(...values);
    const y: ChartSpec = {
      scale: isWide ? { type: "log" } : { zero: false },
      axis: { tickCount: 5, format: isWide ? "~e" : "~g" },
    };
    return { title, series: [title], samples, first: offset + at, y };
  });
}

function verdictOf({ header }: ActorRecording, result: ReplayResult<"actors">): Page["verdict"] {
  const { violation, broken, error } = result;
  if (violation) return { isGood: false, text: `Not valid at line ${violation.line}: ${violation.message}` };
  const { verdict } = header;
  if (verdict?.violation) return { isGood: false, text: violationText(verdict.violation) };
  if (verdict) return { isGood: true, text: `Holds ${extentText(verdict)}` };
  return { isGood: !broken && !error, text: `It ${actorEndingText(result)}` };
}

function findingText({ header: { tool, verdict }, steps }: ActorRecording): string {
  const length = `of ${plural(steps, "step")} after the nodes' starts`;
  const isSample = verdict?.holds || verdict?.violation?.kind === "sometimes";
  return isSample
    ? `This is one of the executions that coppice ${tool} checked, ${length}.`
    : `coppice ${tool} found this counterexample, ${length}.`;
}

export async function actorPage(recording: ActorRecording, result: ReplayResult<"actors">): Promise<Page> {
  const { header, machine, curves, flights, isTimed, rows } = recording;
  const { protocol, nodes, outputs, events, messages, timeMs, faults, params } = result;
  const timeline = await recording.finish(result);
  const wire = Object.entries(header.wire ?? {}).map(
    ([name, value]) => `${name}=${typeof value === "object" ? Object.values(value).join(",") : value}`,
  );
  // A trace holds the constants' values, and not where they came from.
  const assumed = {
    params,
    constants: actorConstants(machine.setup),
    links: [machine.actor.links, wire.join(" ")].filter(Boolean).join(":"),
    allowAdjacent: false,
  };
  const traffic = {
    title: "Messages so far",
    series: TRAFFIC.slice(0, faults.drop ? 3 : 2),
    samples: curves.samples,
    first: 0,
    isStepped: true,
  };
  const [xTitle, end] = isTimed ? ["virtual time (ms)", timeMs] : ["steps", recording.steps];
  return {
    title: titleOf(protocol, header.graphName, nodes),
    verdict: verdictOf(recording, result),
    facts: [
      ...outputFacts(outputs),
      ["events", numeral(events)],
      ["messages", numeral(messages)],
      ["virtual time", `${numeral(timeMs)} ms`],
      ["faults", faultsText(faults)],
      header.verdict !== undefined && [
        "faults allowed",
        faultBoundsText({ ...header.verdict, links: machine.actor.links }),
      ],
      header.stoppedClock === true && ["clock", "stopped at 0"],
      header.policy !== undefined && ["policy", header.policy],
      ...assumptionRows(assumed)
        .filter(([name]) => name !== "constants")
        .map(([name, text]) => [name, text.replace(" (from the graph)", "")] as const),
      ["seed", header.seed],
    ],
    body: [
      header.tool && html`<p class="note" id="finding">${findingText(recording)}</p>`,
      timeline && playerMarkup(timeline),
      timeline &&
        flights.stride > 1 &&
        html`<p class="note">The drawing shows one message in ${numeral(flights.stride)}.</p>`,
      timeline && sequenceSection(rows, flights.kept, (id) => machine.topology.nameOf(id)),
      await curves.section(xTitle, end, timeline !== undefined || !machine.begun, [...metricPlots(recording), traffic]),
    ],
    scripts: timeline ? PLAYER_SCRIPTS : [],
  };
}
