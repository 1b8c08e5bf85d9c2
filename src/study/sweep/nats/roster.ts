import { type Answer, SILENCE_MS } from "./messages.js";

/** The workers that have lately answered a sweep's offer. */
export class Roster {
  private readonly answers = new Map<string, Answer & { readonly heard: number }>();

  hear(answer: Answer): void {
    this.answers.set(answer.worker, { ...answer, heard: performance.now() });
  }

  forgetSilent(): void {
    for (const [worker, { heard }] of this.answers) {
      if (performance.now() - heard > SILENCE_MS) this.answers.delete(worker);
    }
  }

  get threads(): number {
    let total = 0;
    for (const { threads, refusal } of this.answers.values()) total += refusal === undefined ? threads : 0;
    return total;
  }

  get refusal(): string | undefined {
    return [...this.answers.values()].find(({ refusal }) => refusal !== undefined)?.refusal;
  }
}
