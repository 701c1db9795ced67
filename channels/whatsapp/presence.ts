import type { WASocket } from "baileys";
import type { Lifetime } from "../shared/lifetime.ts";

/** As long as WhatsApp shows that somebody types. */
const TYPING_LASTS_MS = 10_000;

/** Shows the account as online only while it types, because a device that is online silences the phone. */
export class Presence {
  #untilOffline: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: WASocket,
    private readonly lifetime: Lifetime,
    private readonly staysOffline: boolean,
  ) {
    lifetime.onEnd(() => clearTimeout(this.#untilOffline));
  }

  async type(jid: string): Promise<void> {
    if (!this.staysOffline) await this.#stayOnline();
    await this.socket.sendPresenceUpdate("composing", jid);
  }

  pause(jid: string): Promise<void> {
    return this.socket.sendPresenceUpdate("paused", jid);
  }

  async #stayOnline(): Promise<void> {
    const wasOnline = this.#untilOffline !== undefined;
    clearTimeout(this.#untilOffline);
    this.#untilOffline = setTimeout(() => {
      this.#untilOffline = undefined;
      this.socket.sendPresenceUpdate("unavailable").catch(this.lifetime.end);
    }, TYPING_LASTS_MS);
    if (!wasOnline) await this.socket.sendPresenceUpdate("available");
  }
}
