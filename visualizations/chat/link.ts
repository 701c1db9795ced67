import { MAX_FRAME_BYTES, type ProtocolError, type ResponseFrame } from "./protocol.ts";

const RECONNECT_MS = 1000;
/** A connection that has been quiet for this long is pinged. */
const QUIET_MS = 2000;
/** How long an answer may take. */
const PATIENCE_MS = 4000;
const LONGEST_PATIENCE_MS = 64_000;
/** A gateway that is slowing down guessers holds a login for up to 10 seconds. */
const OPENING_MS = 12_000;
const CLOSED_AS_TOO_LARGE = 1009;

const PING = JSON.stringify({ type: "req", id: "ping", method: "ping" });
const NOT_CONNECTED: ProtocolError = { code: "unavailable", message: "The gateway is not connected." };
const TOO_LARGE: ProtocolError = { code: "invalid", message: "That is too long, so it was not sent. Shorten it." };

/** What a browser's WebSocket and that of `ws` have in common. */
export interface Socket {
  send(data: string): void;
  close(): void;
  /** Unlike `close`, this does not wait for the other end. */
  terminate?(): void;
  addEventListener(type: "open", listener: () => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
}

export interface LinkListener<Event> {
  /** Requests made here go ahead of those that the last connection left unanswered. */
  opened(): void;
  event(frame: Event): void;
  disconnected(): void;
}

export interface LinkOptions {
  /** Nobody is watching, so a busy gateway is given as long as possible to answer. */
  isPatient?: boolean;
}

/** What becomes of a request that has no answer when the connection is down. */
type WhenLost = "repeat" | "fail";

interface Call {
  frame: string;
  whenLost: WhenLost;
  settle(response: ResponseFrame): void;
}

type MethodTable<Methods> = Record<keyof Methods, { params: object; result: unknown }>;

/** A connection to the gateway that matches answers to requests, notices silence, and comes back by itself. */
export class Link<Methods extends MethodTable<Methods>, Event extends { type: "event" }> {
  readonly #calls = new Map<number, Call>();
  #socket: Socket | undefined;
  #isOpen = false;
  #lastCall = 0;
  /** For whichever is next: a ping, giving the connection up, or opening another. */
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** How often a connection has gone silent since all requests were last answered. */
  #silences = 0;

  constructor(
    private readonly connect: () => Socket,
    private readonly listener: LinkListener<Event>,
    private readonly options: LinkOptions = {},
  ) {
    this.#open();
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  call<Name extends keyof Methods>(
    method: Name,
    params: Methods[Name]["params"],
    whenLost: WhenLost,
  ): Promise<Methods[Name]["result"]> {
    return new Promise((resolve, reject) => {
      this.request(method, params, whenLost, (response) =>
        response.ok ? resolve(response.payload) : reject(new Error(response.error.message)),
      );
    });
  }

  /** Unlike a promise, `settle` runs before any event that follows the answer. */
  request<Name extends keyof Methods>(
    method: Name,
    params: Methods[Name]["params"],
    whenLost: WhenLost,
    settle: Call["settle"],
  ): void {
    const id = ++this.#lastCall;
    const frame = JSON.stringify({ type: "req", id, method, params });
    this.#calls.set(id, { frame, whenLost, settle });
    if (new TextEncoder().encode(frame).length > MAX_FRAME_BYTES) this.#fail(id, TOO_LARGE);
    else if (this.#isOpen) this.#socket?.send(frame);
    else this.#failUnrepeatable();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#release()?.close();
  }

  #open(): void {
    const socket = (this.#socket = this.connect());
    this.#after(this.options.isPatient ? LONGEST_PATIENCE_MS : OPENING_MS, () => this.#abandon());
    socket.addEventListener("open", () => {
      if (socket !== this.#socket) return;
      this.#isOpen = true;
      this.#heard();
      const unanswered = [...this.#calls.values()];
      this.listener.opened();
      for (const { frame } of unanswered) socket.send(frame);
    });
    socket.addEventListener("message", ({ data }) => {
      if (socket !== this.#socket) return;
      this.#heard();
      const frame = JSON.parse(String(data)) as ResponseFrame | Event;
      if (frame.type === "event") return this.listener.event(frame);
      this.#settle(frame);
      if (this.#calls.size === 0) this.#silences = 0;
    });
    socket.addEventListener("close", ({ code }) => {
      if (socket !== this.#socket) return;
      this.#release();
      this.#reconnect(code);
    });
  }

  /** A large frame on a slow line is silence too, so each new connection gives it twice as long. */
  #heard(): void {
    this.#after(QUIET_MS, () => {
      const patience = this.options.isPatient ? Infinity : PATIENCE_MS * 2 ** this.#silences;
      this.#socket?.send(PING);
      this.#after(Math.min(patience, LONGEST_PATIENCE_MS), () => {
        this.#silences++;
        this.#abandon();
      });
    });
  }

  /** A socket that is closed on a silent network says so only much later. */
  #abandon(): void {
    const socket = this.#release();
    if (socket?.terminate) socket.terminate();
    else socket?.close();
    this.#reconnect();
  }

  #release(): Socket | undefined {
    const socket = this.#socket;
    this.#socket = undefined;
    this.#isOpen = false;
    return socket;
  }

  #reconnect(closeCode?: number): void {
    this.#after(RECONNECT_MS, () => this.#open());
    if (closeCode === CLOSED_AS_TOO_LARGE) this.#failLargest();
    this.#failUnrepeatable();
    this.listener.disconnected();
  }

  #after(ms: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  /** A proxy may take less than the gateway does, and would close every connection that repeats the request. */
  #failLargest(): void {
    const [largest] = [...this.#calls].sort(([, a], [, b]) => b.frame.length - a.frame.length);
    if (largest) this.#fail(largest[0], TOO_LARGE);
  }

  #failUnrepeatable(): void {
    for (const [id, { whenLost }] of this.#calls) if (whenLost === "fail") this.#fail(id, NOT_CONNECTED);
  }

  #fail(id: number, error: ProtocolError): void {
    this.#settle({ type: "res", id, ok: false, error });
  }

  #settle(response: ResponseFrame): void {
    const call = this.#calls.get(Number(response.id));
    this.#calls.delete(Number(response.id));
    call?.settle(response);
  }
}
