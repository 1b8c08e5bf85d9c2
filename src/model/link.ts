/** Names one end of a link. It rises when the endpoint restarts, and when it gives up on the link or forgets it. */
interface End {
  readonly incarnation: number;
  readonly generation: number;
}

/** What crosses the lossy network. It counts only if it names both ends as they are now. */
export interface Frame<Message> extends End {
  /** A hello asks the peer to name itself. Hellos and data are answered; acks never are. */
  readonly kind: "hello" | "data" | "ack";
  /** The receiver, as the sender knows it; each is -1 until it does. */
  readonly peerIncarnation: number;
  readonly peerGeneration: number;
  /** Data counts from 1. */
  readonly sequence: number;
  /** All the receiver's data up to this sequence number has arrived. */
  readonly acknowledged: number;
  readonly message: Message | undefined;
}

/** Carries out a link layer's effects. `deliver` and `reset` are never called from within `send`, and may call it. */
export interface LinkOwner<Peer, Message> {
  /** `again` marks a resend. */
  transmit(peer: Peer, frame: Frame<Message>, again: boolean): void;
  deliver(peer: Peer, message: Message): void;
  /** Earlier messages to and from the peer may be lost, and none of them will arrive. */
  reset(peer: Peer): void;
  /** Asks for one call of `wake(peer, at, now)` at about that time. It is never cancelled. */
  wakeAt(peer: Peer, at: number): void;
  /** Where an address outlives a restart: the incarnation that mail sent now is for, though it has not been heard. */
  incarnationOf?(peer: Peer): number;
}

export interface LinkOptions {
  /** Must be higher than that of every earlier endpoint at this address. */
  readonly incarnation: number;
  /** How long to wait for an answer: above a round trip plus `ackDelayMs`. It doubles up to `maxResendMs`. */
  readonly resendMs: number;
  /** Only a long silence stretches the wait past this. */
  readonly maxResendMs: number;
  /** How long an acknowledgement waits for data to ride on. */
  readonly ackDelayMs: number;
  /** A link with more unacknowledged messages than this resets. */
  readonly maxBacklog: number;
}

/** How much data may be in flight, which also bounds what a receiver keeps out of order. */
const WINDOW = 1024;
const RESEND_BURST = 64;
/** A silent peer is probed after this share of its silence, so one that is gone costs little and one that returns is soon found. */
const SILENCE_SHARE = 1 / 32;
/** The longest wait, in multiples of `maxResendMs`. */
const MAX_STRETCH = 4096;
const NEVER = Number.POSITIVE_INFINITY;

/** The sequence numbers of one pairing of two ends. */
class Stream<Message> {
  readonly backlog = new Map<number, Message>();
  readonly early = new Map<number, Message>();
  queued = 0;
  transmitted = 0;
  acknowledged = 0;
  received = 0;
  overflowed = false;
}

interface Channel<Message> {
  generation: number;
  peerIncarnation: number;
  peerGeneration: number;
  stream: Stream<Message>;
  /** Whether the peer has yet to show that it knows this end. */
  greeting: boolean;
  resendMs: number;
  resendAt: number;
  /** Since when it has waited for the peer without hearing anything. */
  silentSince: number;
  ackAt: number;
  wakeAt: number;
}

/** One endpoint's links: FIFO and without duplicates, over a network that loses, repeats and reorders frames. */
export class LinkLayer<Peer, Message> {
  private readonly channels = new Map<Peer, Channel<Message>>();
  private generations = 0;

  constructor(
    private readonly owner: LinkOwner<Peer, Message>,
    private readonly options: LinkOptions,
  ) {}

  send(peer: Peer, message: Message, now: number): void {
    const channel = this.channelTo(peer);
    const { stream } = channel;
    if (channel.peerIncarnation < 0) channel.peerIncarnation = this.owner.incarnationOf?.(peer) ?? -1;
    if (stream.backlog.size >= this.options.maxBacklog) stream.overflowed = true;
    if (!stream.overflowed) stream.backlog.set(++stream.queued, message);
    if (channel.peerGeneration < 0 && !channel.greeting) this.greet(peer, now);
    else this.advance(peer, channel, now);
  }

  /** Makes this endpoint known, so that a peer with nothing to send still learns of a restart. */
  greet(peer: Peer, now: number): void {
    const channel = this.channelTo(peer);
    channel.greeting = true;
    this.transmit(peer, channel, "hello", 0, false);
    this.advance(peer, channel, now);
  }

  /** Drops all that is held for a peer and stops resending. Should the two talk again, the peer sees a reset. */
  forget(peer: Peer): void {
    this.channels.delete(peer);
  }

  /** How many messages the peer has not acknowledged. */
  backlog(peer: Peer): number {
    return this.channels.get(peer)?.stream.backlog.size ?? 0;
  }

  receive(peer: Peer, frame: Frame<Message>, now: number): void {
    const channel = this.channelTo(peer);
    const newer = frame.incarnation - channel.peerIncarnation || frame.generation - channel.peerGeneration;
    if (newer < 0) return;
    const restarted = channel.peerIncarnation >= 0 && frame.incarnation > channel.peerIncarnation;
    const replaced = restarted || (newer > 0 && channel.peerGeneration >= 0);
    channel.silentSince = now;
    if (channel.resendAt < NEVER) channel.resendAt = Math.min(channel.resendAt, now + channel.resendMs);
    channel.peerIncarnation = frame.incarnation;
    channel.peerGeneration = frame.generation;
    if (replaced) this.startAfresh(peer, channel);
    if (this.channels.get(peer) !== channel) return;
    const current = frame.peerIncarnation === this.options.incarnation && frame.peerGeneration === channel.generation;
    if (frame.kind !== "ack") {
      channel.ackAt = Math.min(channel.ackAt, now + this.options.ackDelayMs);
      if (frame.kind === "hello" || !current) this.transmit(peer, channel, "ack", 0, false);
    }
    if (current) this.accept(peer, channel, frame);
    if (this.channels.get(peer) === channel) this.advance(peer, channel, now);
  }

  wake(peer: Peer, at: number, clock: number): void {
    const channel = this.channels.get(peer);
    if (channel?.wakeAt !== at) return;
    channel.wakeAt = NEVER;
    const now = Math.max(at, clock);
    if (channel.stream.overflowed) {
      channel.generation = this.generations++;
      this.startAfresh(peer, channel);
      if (this.channels.get(peer) === channel) this.greet(peer, now);
      return;
    }
    if (channel.resendAt <= now) this.resend(peer, channel, now);
    if (channel.ackAt <= now) this.transmit(peer, channel, "ack", 0, false);
    this.advance(peer, channel, now);
  }

  private channelTo(peer: Peer): Channel<Message> {
    const known = this.channels.get(peer);
    if (known) return known;
    const channel: Channel<Message> = {
      generation: this.generations++,
      peerIncarnation: -1,
      peerGeneration: -1,
      stream: new Stream(),
      greeting: false,
      resendMs: this.options.resendMs,
      resendAt: NEVER,
      silentSince: 0,
      ackAt: NEVER,
      wakeAt: NEVER,
    };
    this.channels.set(peer, channel);
    return channel;
  }

  private startAfresh(peer: Peer, channel: Channel<Message>): void {
    channel.stream = new Stream();
    this.stopResending(channel);
    this.owner.reset(peer);
  }

  private stopResending(channel: Channel<Message>): void {
    channel.resendMs = this.options.resendMs;
    channel.resendAt = NEVER;
  }

  private accept(peer: Peer, channel: Channel<Message>, frame: Frame<Message>): void {
    const { stream } = channel;
    const acknowledged = Math.min(frame.acknowledged, stream.transmitted);
    if (channel.greeting || acknowledged > stream.acknowledged) this.stopResending(channel);
    channel.greeting = false;
    while (stream.acknowledged < acknowledged) stream.backlog.delete(++stream.acknowledged);
    if (frame.kind !== "data" || frame.sequence <= stream.received || frame.sequence > stream.received + WINDOW) return;
    stream.early.set(frame.sequence, frame.message as Message);
    while (stream.early.has(stream.received + 1) && this.channels.get(peer) === channel) {
      const message = stream.early.get(++stream.received) as Message;
      stream.early.delete(stream.received);
      this.owner.deliver(peer, message);
    }
  }

  private resend(peer: Peer, channel: Channel<Message>, now: number): void {
    const { acknowledged, transmitted } = channel.stream;
    if (acknowledged === transmitted) this.transmit(peer, channel, "hello", 0, true);
    // A peer that has long been silent is probably gone, and one frame is enough to find out.
    const silent = channel.resendMs >= this.options.maxResendMs && channel.resendMs > this.options.resendMs;
    const last = Math.min(transmitted, acknowledged + (silent ? 1 : RESEND_BURST));
    for (let sequence = acknowledged + 1; sequence <= last; sequence++) {
      this.transmit(peer, channel, "data", sequence, true);
    }
    channel.resendMs = Math.min(2 * channel.resendMs, this.options.maxResendMs);
    const stretched = Math.min(SILENCE_SHARE * (now - channel.silentSince), MAX_STRETCH * this.options.maxResendMs);
    channel.resendAt = now + Math.max(channel.resendMs, stretched);
  }

  /** Transmits what the window allows, and asks to be woken for whatever is due next. */
  private advance(peer: Peer, channel: Channel<Message>, now: number): void {
    const { stream } = channel;
    // Data waits until the peer is known, or a late copy could reach the peer's next incarnation as well.
    const last = channel.peerGeneration < 0 ? 0 : Math.min(stream.queued, stream.acknowledged + WINDOW);
    while (stream.transmitted < last) this.transmit(peer, channel, "data", ++stream.transmitted, false);
    if (channel.resendAt === NEVER && (channel.greeting || stream.backlog.size > 0)) {
      channel.resendAt = now + channel.resendMs;
      channel.silentSince = now;
    }
    const due = stream.overflowed ? now : Math.min(channel.resendAt, channel.ackAt);
    if (due >= channel.wakeAt) return;
    channel.wakeAt = due;
    this.owner.wakeAt(peer, due);
  }

  private transmit(
    peer: Peer,
    channel: Channel<Message>,
    kind: Frame<Message>["kind"],
    sequence: number,
    again: boolean,
  ): void {
    channel.ackAt = NEVER;
    const frame: Frame<Message> = {
      kind,
      incarnation: this.options.incarnation,
      generation: channel.generation,
      peerIncarnation: channel.peerIncarnation,
      peerGeneration: channel.peerGeneration,
      sequence,
      acknowledged: channel.stream.received,
      message: channel.stream.backlog.get(sequence),
    };
    this.owner.transmit(peer, frame, again);
  }
}
