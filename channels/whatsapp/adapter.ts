import { randomUUID } from "node:crypto";
import { type Contact, isJidGroup, type WAMessageKey, type WASocket } from "baileys";
import type { Attachment, InboundEvent } from "../../machines/message.ts";
import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Conversation,
  type InboundMessageRequest,
  type Link,
  type PlatformRequest,
  type ReactRequest,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { Lifetime } from "../shared/lifetime.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { parseSettings } from "../shared/settings.ts";
import { SoleReactions } from "../shared/sole-reaction.ts";
import { Chats } from "./chats.ts";
import { AuthFolder, Device } from "./device.ts";
import { EditSecrets } from "./edit-secrets.ts";
import { Groups } from "./groups.ts";
import { downloadMedia } from "./media.ts";
import { isFromGateway } from "./message-id.ts";
import { contentFor, type Online, sendMessage } from "./outbound.ts";
import { Names, People } from "./people.ts";
import { Presence } from "./presence.ts";
import { Receiver } from "./receiver.ts";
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

function learnContacts({ ev }: WASocket, people: People): void {
  const learn = (contacts: Partial<Contact>[]): void => {
    for (const { id, lid, phoneNumber, name, notify } of contacts)
      people.learnName(people.sender(id, lid, phoneNumber)?.id, notify ?? name);
  };
  ev.on("contacts.upsert", learn);
  ev.on("messaging-history.set", ({ contacts }) => learn(contacts));
}

interface Connection extends Online {
  presence: Presence;
  people: People;
  isSelfChat: boolean;
}

export class WhatsAppAdapter implements ChannelAdapter {
  readonly stallMs = STALL_MS;
  readonly #settings: WhatsAppSettings;
  readonly #version: ClientVersion;
  readonly #chats = new Chats();
  readonly #secrets = new EditSecrets();
  readonly #names = new Names();
  readonly #reactions = new SoleReactions("WhatsApp");
  #current: Connection | undefined;

  constructor(
    private readonly account: AccountContext,
    private readonly route: Route,
  ) {
    this.#settings = parseSettings("WhatsApp", whatsappSettings, account);
    this.#version = new ClientVersion(this.#settings, route);
  }

  async listen(link: Link): Promise<void> {
    const { account } = this;
    const { selfChatMode, allowFrom = [], socketUrl } = this.#settings;
    const device = this.#linkedDevice();
    const people = new People(device, this.#names);
    const { selfId } = people;
    const isSelfChat = selfChatMode ?? allowFrom.some((entry) => entry.replace(/^whatsapp:\s*/i, "") === selfId);

    const { version, warning } = await this.#version.current(link.signal);
    if (warning) link.warn?.("version", warning);
    const lifetime = new Lifetime(link.signal);
    const options = { socketUrl, version, cachedGroupMetadata: (jid: string) => groups.metadata(jid) };
    const socket = connect(account, options, device, lifetime, this.route);
    const groups: Groups = new Groups(socket);
    const store = (event: InboundEvent): void => void link.receive([event]).catch(lifetime.end);
    const listener = { accountId: account.accountId, people, isSelfChat };
    const receiver = new Receiver({ ...listener, account, chats: this.#chats, secrets: this.#secrets, groups, store });
    this.#secrets.keepIn(link, lifetime);
    releaseMessagesAtOnce(socket);
    learnContacts(socket, people);
    socket.ws.on("frame", () => link.alive());
    socket.ev.on("messages.upsert", ({ messages }) => {
      for (const message of messages) receiver.take(message).catch(lifetime.end);
    });
    socket.ev.on("connection.update", ({ connection }) => {
      if (connection !== "open") return;
      const presence = new Presence(socket, lifetime, isSelfChat);
      this.#current = { socket, lifetime, people, isSelfChat, presence };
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
    const options = { quoted: this.#chats.find(to, replyTo)?.message, ephemeralExpiration: this.#chats.expiration(to) };
    return sendMessage(this.#online(), request, contentFor(request), options);
  }

  async typing({ to }: PlatformRequest): Promise<void> {
    await this.#online().presence.type(jidOf(to));
  }

  async stopTyping({ to }: PlatformRequest): Promise<void> {
    await this.#online().presence.pause(jidOf(to));
  }

  react(request: ReactRequest): Promise<void> {
    return this.#reactions.change(request, (emoji) => {
      const react = { key: this.#keyOf(request), text: request.remove ? "" : emoji };
      return sendMessage(this.#online(), { ...request, idempotencyKey: randomUUID() }, { react });
    });
  }

  /** On a person's own number, a receipt would say that they have read it. */
  async markRead(request: InboundMessageRequest): Promise<void> {
    const { socket, isSelfChat } = this.#online();
    if (isSelfChat) return;
    await socket.readMessages([this.#keyOf(request)]);
  }

  /** Someone's hidden ID stands for their number, if the device has learnt that. */
  async locate({ to }: PlatformRequest): Promise<Conversation | undefined> {
    const person = to.endsWith("@lid") ? this.#online().people.sender(to) : undefined;
    return person && { peer: { kind: "direct", id: person.id } };
  }

  download({ ref }: Attachment, signal: AbortSignal): Promise<Uint8Array> {
    return downloadMedia(ref, this.#settings.socketUrl, { signal, dispatcher: this.route.dispatcher });
  }

  #linkedDevice(): Device {
    const device = new Device(new AuthFolder(this.account, this.#settings));
    if (!device.creds.me) throw new ChannelError("auth", `No phone is linked: run "${loginCommand(this.account)}"`);
    return device;
  }

  /** WhatsApp knows a message by its chat, its ID and its author together. */
  #keyOf({ to, messageId: id, senderId }: InboundMessageRequest): WAMessageKey {
    const { selfId } = this.#online().people;
    const remoteJid = jidOf(to);
    const seen = this.#chats.find(to, id)?.message.key;
    const author = senderId ?? (isFromGateway(id) ? selfId : undefined);
    const fromMe = seen?.fromMe ?? author === selfId;
    if (!isJidGroup(remoteJid)) return { remoteJid, id, fromMe };
    const participant = seen?.participant || (author && jidOf(author));
    if (!participant) throw new ChannelError("permanent", `WhatsApp needs the author of ${id}, who is not known`);
    return { remoteJid, id, fromMe, participant };
  }

  #online(): Connection {
    if (!this.#current || this.#current.lifetime.signal.aborted) {
      throw new ChannelError("transient", "WhatsApp is not connected");
    }
    return this.#current;
  }
}
