import { shardOf } from "../../../graph/partition.js";
import { bounceOf, isLetter, type Letter, type Settled, stoppedRefusal } from "../../../model/actors/letters.js";
import type { Router } from "../../router/router.js";
import { Encoder } from "./codec.js";
import type { Ids } from "./ids.js";
import { ASK, ENVELOPE, INPUT, LINK_RESET, MAX_SENDER, type Mailbox, PEEK, RESULT, STOP } from "./mailbox.js";
import type { ShardPlan } from "./plan.js";
import { DROPPED, ENDED, FAILURE, MAIL, REFUSAL, REPLY } from "./records.js";
import { NOWHERE, type Roster } from "./roster.js";

const WORDS_A_MB = 1 << 18;
/** A shard with more words than this waiting for a link runs no handler until its reader catches up. */
export const MAX_UNSENT_WORDS = 1 << 18;

/** Takes one thread's mail to its mailbox or to a link, and answers for the actors that have stopped. */
export class PostOffice {
  /** How much more mail the current batch may handle. */
  allowance = 0;
  /** The application's inputs that have been dealt with, and not yet reported. */
  inputsDone = 0;
  remoteMessages = 0;
  /** Messages sent from here, less those that pass through the mailbox as plain messages. */
  otherMessages = 0;
  readonly toMain: Encoder;
  private readonly encoders: Encoder[];
  private readonly mailbox: Mailbox;
  private readonly roster: Roster;
  private readonly ids: Ids;
  private readonly nodes: number;
  private readonly slots: Int32Array;
  private readonly bounds: Int32Array;
  private readonly first: number;
  private readonly count: number;
  private readonly bordered: boolean;
  private readonly budgetMb: number;
  /** By sending thread: the serial of the last actor that came from there. */
  private readonly lastArrivals: number[];
  /** Mail that has overtaken its receiver, which a third thread is sending here. */
  private readonly early = new Map<number, [from: number, payload: unknown][]>();

  constructor(
    plan: ShardPlan,
    private readonly shard: number,
    { mailbox, roster, ids, router }: { mailbox: Mailbox; roster: Roster; ids: Ids; router: Router },
    private readonly onOverflow: (cause: RangeError) => never,
  ) {
    this.mailbox = mailbox;
    this.roster = roster;
    this.ids = ids;
    this.nodes = plan.setup.graph.nodes;
    this.slots = plan.layout.slots;
    this.bounds = plan.bounds;
    this.first = plan.bounds[shard];
    this.count = plan.bounds[shard + 1] - this.first;
    this.bordered = plan.site !== undefined;
    this.budgetMb = plan.mailBudgetMb;
    this.encoders = router.to.map((link) => new Encoder(link));
    this.toMain = this.encoders[plan.router.shards - 1];
    this.lastArrivals = new Array(plan.router.shards).fill(-1);
  }

  /** `from` is an id of at most `MAX_SENDER`, or a mark. */
  toNode(to: number, from: number, payload: unknown): void {
    const place = this.slots[to] - this.first;
    if (place >= 0 && place < this.count) this.mailbox.push(place, from, payload);
    else this.toThread(shardOf(this.bounds, place + this.first), place + this.first, from, payload);
  }

  post(to: number, from: number, message: unknown): void {
    if (from > MAX_SENDER) this.postEnvelope(to, from, message);
    else this.route(to, from, message);
  }

  postEnvelope(to: number, from: number, content: unknown): void {
    this.route(to, ENVELOPE, [from, content]);
    this.otherMessages++;
  }

  /** Takes mail from a link. */
  receive(subject: number, from: number, payload: unknown): void {
    const place = subject < this.nodes ? subject - this.first : this.roster.find(subject);
    if (place === NOWHERE) this.missed(subject, from, payload);
    else {
      if (from >= 0) this.otherMessages--;
      this.mailbox.push(place, from, payload);
    }
  }

  /** Call it once an actor from another thread has its place, and its start is in the mailbox. */
  noteArrival(id: number, fromShard: number): void {
    this.lastArrivals[fromShard] = this.ids.serialOf(id);
    if (this.early.size === 0) return;
    for (const [from, payload] of this.early.get(id) ?? []) this.receive(id, from, payload);
    this.early.delete(id);
  }

  /** Deals with mail for an actor that has stopped. */
  bounce(id: number, from: number, payload: unknown): void {
    if (from === INPUT || from <= ASK) this.inputsDone++;
    if (from >= INPUT || from <= ASK) this.reportDropped(id, from < 0 ? undefined : from, payload);
    if (from <= ASK) this.answer(ASK - from, stoppedRefusal(id));
    else if (from === PEEK) this.answer(payload as number, stoppedRefusal(id));
    else if (from === STOP) this.answer(payload as number, { ok: true, value: undefined });
    else if (from === RESULT) this.reportUnheard(id, (payload as [number, Settled])[1]);
    else if (from === LINK_RESET) this.confirmReset(id, payload as number);
    else if (from === ENVELOPE) {
      const [sender, content] = payload as [number, Letter];
      const bounce = isLetter(content) && bounceOf(content, id);
      if (bounce) this.postEnvelope(sender, id, bounce);
      if (!isLetter(content)) this.reportDropped(id, sender, content);
      else if (content.$coppice === "ask") this.reportDropped(id, sender, content.input);
    }
    this.noteEnd(id);
  }

  /** For an effect whose actor has stopped or restarted. If it failed, the application hears in the actor's place. */
  reportUnheard(id: number, settled: Settled): void {
    if (!settled.ok) this.toMain.send(FAILURE, id, 0, settled.error);
  }

  /** Tells the border that what the actor sends to its peer from here on is meant for the new link. */
  confirmReset(id: number, peer: number): void {
    this.route(peer, LINK_RESET, id);
  }

  noteEnd(id: number): void {
    if (this.bordered) this.toMain.send(ENDED, id, 0, undefined);
  }

  /** Ends one of the application's requests. */
  answer(number: number, settled: Settled): void {
    if (settled.ok) this.link().send(REPLY, number, 0, settled.value);
    else this.link().send(REFUSAL, number, 0, settled.error);
  }

  /** The link to a thread, by default the main one. A shard waits for its readers between batches, so a link that fills up ends the batch. */
  link(shard?: number): Encoder {
    const encoder = shard === undefined ? this.toMain : this.encoders[shard];
    const { length } = encoder.link;
    if (length <= MAX_UNSENT_WORDS) return encoder;
    this.allowance = 0;
    if (length <= MAX_UNSENT_WORDS + this.budgetMb * WORDS_A_MB) return encoder;
    this.onOverflow(new RangeError(`what it sent to another thread outgrew the budget of ${this.budgetMb} MB`));
  }

  private route(to: number, from: number, payload: unknown): void {
    if (to < this.nodes) {
      this.toNode(to, from, payload);
      return;
    }
    const home = this.ids.homeOf(to);
    const place = home === this.shard ? this.roster.find(to) : NOWHERE;
    if (place !== NOWHERE) this.mailbox.push(place, from, payload);
    else if (home !== this.shard) this.toThread(home, to, from, payload);
    else {
      if (from >= 0) this.otherMessages++;
      this.missed(to, from, payload);
    }
  }

  private toThread(shard: number, subject: number, from: number, payload: unknown): void {
    this.link(shard).send(MAIL, subject, from, payload);
    if (from >= 0 || from === ENVELOPE) this.remoteMessages++;
    if (from >= 0) this.otherMessages++;
    // With little mail here, the other thread is probably waiting for this: end the batch, and so flush, soon.
    this.allowance = Math.min(this.allowance, this.mailbox.length);
  }

  private missed(id: number, from: number, payload: unknown): void {
    const { ids, early, lastArrivals } = this;
    const serial = ids.serialOf(id);
    if (ids.wasSent(id) && serial > lastArrivals[serial % lastArrivals.length] && ids.exists(id)) {
      (early.get(id) ?? (early.set(id, []).get(id) as [number, unknown][])).push([from, payload]);
    } else this.bounce(id, from, payload);
  }

  private reportDropped(id: number, from: number | undefined, message: unknown): void {
    try {
      this.toMain.send(DROPPED, id, 0, [message, from]);
    } catch {
      // It cannot be copied, and that is no fault of the actor that happens to be running.
      this.toMain.send(DROPPED, id, 0, [undefined, from]);
    }
  }
}
