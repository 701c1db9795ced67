import type { WAMessage, WASocket } from "baileys";
import type { Attachment } from "../../machines/message.ts";
import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Link,
  type PlatformRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { Lifetime } from "../shared/lifetime.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { parseSettings } from "../shared/settings.ts";
import { readOrRefuse } from "../shared/unreadable.ts";
import { Chats } from "./chats.ts";
import { AuthFolder, Device } from "./device.ts";
import { type Listener, toInbound } from "./inbound.ts";
import { downloadMedia } from "./media.ts";
import { type Online, sendMessage } from "./outbound.ts";
import { People } from "./people.ts";
import { type WhatsAppSettings, whatsappSettings } from "./settings.ts";
import { connect, loginCommand, VersionRejected } from "./socket.ts";
import { jidOf } from "./target.ts";
import { ClientVersion } from "./version.ts";

/** Baileys pings every 30 seconds. */
const STALL_MS = 90_000;

/**
 * Baileys acknowledges a message and may then hold it for half a minute, to hand it over with others.
 * Whatever it holds when the connection or the process ends is lost, so each message is let out at once.
 */
function releaseMessagesAtOnce({ ev }: WASocket): void {
  const emit = ev.emit.bind(ev);
  ev.emit = (event, data) => {
    const result = emit(event, data);
    if (event === "messages.upsert") ev.flush();
    return result;
  };
}

export class WhatsAppAdapter implements ChannelAdapter {
  readonly stallMs = STALL_MS;
  readonly #settings: WhatsAppSettings;
  readonly #version: ClientVersion;
  readonly #chats = new Chats();
  #current: (Online & { sendsReceipts: boolean }) | undefined;

  constructor(
    private readonly account: AccountContext,
    private readonly route: Route,
  ) {
    this.#settings = parseSettings("WhatsApp", whatsappSettings, account);
    this.#version = new ClientVersion(this.#settings, route);
  }

  async listen(link: Link): Promise<void> {
    const { account } = this;
    const { selfChatMode, allowFrom = [], sendReadReceipts = true } = this.#settings;
    const device = this.#linkedDevice();
    const people = new People(device);
    const isSelfChat = selfChatMode ?? allowFrom.some((entry) => entry.replace(/^whatsapp:\s*/i, "") === people.selfId);

    const { version, warning } = await this.#version.current(link.signal);
    if (warning) link.warn("version", warning);
    const lifetime = new Lifetime(link.signal);
    const socket = connect(account, { ...this.#settings, version }, device, lifetime, this.route);
    releaseMessagesAtOnce(socket);
    socket.ws.on("frame", () => link.alive());
    socket.ev.on("messages.upsert", ({ messages }) => {
      const listener = { accountId: account.accountId, people, isSelfChat };
      for (const message of messages) this.#store(message, listener, link).catch(lifetime.end);
    });
    socket.ev.on("connection.update", ({ connection }) => {
      if (connection !== "open") return;
      this.#current = { socket, lifetime, sendsReceipts: sendReadReceipts && !isSelfChat };
      link.ready();
    });
    await lifetime.ended().catch(async (error: unknown) => {
      if (!(error instanceof VersionRejected && (await this.#version.renew(version, link.signal)))) throw error;
      throw new ChannelError("transient", `WhatsApp has retired version ${version.join(".")}, and has a newer one`);
    });
  }

  /** Connecting would throw a running gateway out, and acknowledge messages that nobody stores. */
  async identify(): Promise<string> {
    return `${new People(this.#linkedDevice()).selfId}, going by its stored keys: WhatsApp was not asked`;
  }

  async send(request: SendRequest): Promise<SentMessage> {
    const { to, replyTo } = request;
    const options = { quoted: this.#chats.find(to, replyTo), ephemeralExpiration: this.#chats.expiration(to) };
    return sendMessage(this.#attend(to), request, options);
  }

  async typing({ to }: PlatformRequest): Promise<void> {
    await this.#attend(to).socket.sendPresenceUpdate("composing", jidOf(to));
  }

  download({ ref }: Attachment, signal: AbortSignal): Promise<Uint8Array> {
    return downloadMedia(ref, this.#settings.socketUrl, { signal, dispatcher: this.route.dispatcher });
  }

  #linkedDevice(): Device {
    const device = new Device(new AuthFolder(this.account, this.#settings));
    if (!device.creds.me) throw new ChannelError("auth", `No phone is linked: run "${loginCommand(this.account)}"`);
    return device;
  }

  async #store(message: WAMessage, listener: Listener, link: Link): Promise<void> {
    const { id, remoteJid: chat } = message.key;
    const inbound = readOrRefuse("whatsapp", this.account, () => toInbound(message, listener), { id, chat });
    if (!inbound) return;
    this.#chats.remember(inbound.peer.id, message);
    await link.receive([inbound]);
  }

  /** A chat is marked as read only when the gateway responds in it, so refused senders get no receipt. */
  #attend(to: string): Online {
    if (!this.#current || this.#current.lifetime.signal.aborted) {
      throw new ChannelError("transient", "WhatsApp is not connected");
    }
    const unread = this.#chats.takeUnread(to);
    if (this.#current.sendsReceipts && unread.length > 0) {
      this.#current.socket
        .readMessages(unread)
        .catch((error: unknown) => this.account.log.debug(`Could not mark a chat as read: ${String(error)}`));
    }
    return this.#current;
  }
}
