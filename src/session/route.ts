import { BroadcastChannel, type MessagePort, postMessageToThread, receiveMessageOnPort } from "node:worker_threads";

/** A broadcast channel has no close event, so this stands for one. */
const GOODBYE = null;

/**
 * One end of the way between a member's thread and its service thread. That is a port, but a port changes hands only
 * through the main thread. While that is blocked, messages take a detour over a broadcast channel of their own.
 */
export class Route<In, Out> {
  private port: MessagePort | undefined = undefined;
  private detour: BroadcastChannel | undefined = undefined;
  /** Where messages are posted; nowhere once it is closed. */
  private outlet: MessagePort | BroadcastChannel | undefined = undefined;
  private onMessage!: (message: In) => void;
  private end!: () => void;
  readonly closed: Promise<void> = new Promise((resolve) => {
    this.end = resolve;
  });

  /** Call it before the event loop turns. */
  listen(onMessage: (message: In) => void): void {
    this.onMessage = onMessage;
  }

  usePort(port: MessagePort): this {
    this.port = this.outlet = port;
    port.on("message", (message: In) => this.receiveOnPort(message));
    port.once("close", () => {
      this.drainDetour();
      this.close();
    });
    return this;
  }

  /** It lasts until a message on the port shows that both ends have that. */
  useDetour(name: string): this {
    this.detour = this.outlet = new BroadcastChannel(name);
    this.detour.onmessage = (event): void => this.receiveOnDetour((event as { data: In | null }).data);
    return this;
  }

  post(message: Out): void {
    this.outlet?.postMessage(message);
  }

  /** Handles all that has been sent so far. */
  drain(): void {
    this.drainDetour();
    for (let next = this.next(this.port); next; next = this.next(this.port)) this.receiveOnPort(next.message);
  }

  /** It stays open, but no longer keeps the thread alive. */
  unref(): void {
    this.port?.unref();
    this.detour?.unref();
  }

  close(): void {
    if (this.outlet === this.detour) this.detour?.postMessage(GOODBYE);
    this.detour?.close();
    this.port?.close();
    this.outlet = this.detour = this.port = undefined;
    this.end();
  }

  private receiveOnPort(message: In): void {
    if (this.detour) {
      this.drainDetour();
      this.detour?.close();
      this.detour = undefined;
      this.outlet = this.port;
    }
    this.onMessage(message);
  }

  private receiveOnDetour(message: In | null): void {
    if (message === GOODBYE) this.close();
    else this.onMessage(message);
  }

  private drainDetour(): void {
    for (let next = this.next(this.detour); next; next = this.next(this.detour)) this.receiveOnDetour(next.message);
  }

  private next(channel: MessagePort | BroadcastChannel | undefined): { message: In } | undefined {
    return channel && receiveMessageOnPort(channel as MessagePort);
  }
}

/** Node calls this function experimental, and would say so once in every thread. Nothing else can pass a port. */
export function passPort(threadId: number, letter: { readonly port: MessagePort }): Promise<void> {
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return postMessageToThread(threadId, letter, [letter.port]);
  } finally {
    process.emitWarning = emitWarning;
  }
}
