import type { ResponseFrame } from "./protocol.ts";

const RECONNECT_MS = 1000;

/** What a browser's WebSocket and that of `ws` have in common. */
export interface Socket {
  send(data: string): void;
  close(): void;
  addEventListener(type: "open" | "close", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
}

export interface LinkListener<Event> {
  /** Requests made here go ahead of those that the last connection left unanswered. */
  opened(): void;
  event(frame: Event): void;
  disconnected(): void;
}

/** What becomes of a request that has no answer when the connection is down. */
type WhenLost = "repeat" | "fail";

interface Call {
  frame: string;
  whenLost: WhenLost;
  settle(response: ResponseFrame): void;
}

type MethodTable<Methods> = Record<keyof Methods, { params: object; result: unknown }>;

/** A connection to the gateway that matches answers to requests, and comes back by itself. */
export class Link<Methods extends MethodTable<Methods>, Event extends { type: "event" }> {
  readonly #calls = new Map<number, Call>();
  #socket: Socket | undefined;
  #isOpen = false;
  #closed = false;
  #lastCall = 0;

  constructor(
    private readonly connect: () => Socket,
    private readonly listener: LinkListener<Event>,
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
    if (this.#isOpen) this.#socket?.send(frame);
    else this.#failUnrepeatable();
  }

  close(): void {
    this.#closed = true;
    this.#socket?.close();
  }

  #failUnrepeatable(): void {
    const error = { code: "unavailable", message: "The gateway is not connected." } as const;
    for (const [id, { whenLost }] of this.#calls)
      if (whenLost === "fail") this.#receive({ type: "res", id, ok: false, error });
  }

  #open(): void {
    if (this.#closed) return;
    const socket = (this.#socket = this.connect());
    socket.addEventListener("open", () => {
      this.#isOpen = true;
      const unanswered = [...this.#calls.values()];
      this.listener.opened();
      for (const { frame } of unanswered) socket.send(frame);
    });
    socket.addEventListener("message", ({ data }) => this.#receive(JSON.parse(String(data)) as ResponseFrame | Event));
    socket.addEventListener("close", () => {
      this.#isOpen = false;
      this.#failUnrepeatable();
      if (this.#closed) return;
      setTimeout(() => this.#open(), RECONNECT_MS);
      this.listener.disconnected();
    });
  }

  #receive(frame: ResponseFrame | Event): void {
    if (this.#closed) return;
    if (frame.type === "event") return this.listener.event(frame);
    const call = this.#calls.get(Number(frame.id));
    this.#calls.delete(Number(frame.id));
    call?.settle(frame);
  }
}
