// Back-pressure. A flood of requests would keep the service thread and the controller from their renewals, so only a
// few batches are on their way at once. A question follows each batch, and its answer shows that the batch has arrived.

const BATCH = 256;
const BATCHES = 2;

export interface Asker {
  /** Whether it waits here for room. */
  backlogged: boolean;
  /** Asks, if it still needs to. */
  advance(): void;
}

export class AskWindow<Waiter extends Asker> {
  /** Those that wait are the ones from `next` on. */
  private backlog: Waiter[] = [];
  private next = 0;
  private asks = 0;
  private unanswered = 0;

  constructor(private readonly roundTrip: (resource: string) => Promise<unknown>) {}

  get waiters(): Waiter[] {
    return this.backlog.slice(this.next);
  }

  /** Whether there is room now. If not, the waiter is advanced once there is. */
  admits(waiter: Waiter): boolean {
    if (waiter.backlogged) return false;
    if (this.unanswered < BATCHES) return true;
    waiter.backlogged = true;
    this.backlog.push(waiter);
    return false;
  }

  /** Call it just after an ask was sent. */
  count(resource: string): void {
    if (++this.asks % BATCH !== 0) return;
    this.unanswered++;
    this.roundTrip(resource).then(() => this.reopen());
  }

  private reopen(): void {
    this.unanswered--;
    while (this.unanswered < BATCHES && this.next < this.backlog.length) {
      const waiter = this.backlog[this.next++];
      waiter.backlogged = false;
      waiter.advance();
    }
    if (2 * this.next < this.backlog.length) return;
    this.backlog = this.waiters;
    this.next = 0;
  }
}
