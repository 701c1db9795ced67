import { getContentType, proto, type WAMessage } from "baileys";
import type { Deletion, EventBase, InboundEvent, InboundMessage } from "../../machines/message.ts";
import { type AccountContext, PLATFORM } from "../contract.ts";
import { predates } from "../shared/backlog.ts";
import { note } from "../shared/content.ts";
import { unreadable } from "../shared/unreadable.ts";
import { albumOf, Albums, isCopy } from "./albums.ts";
import { changeOf } from "./changes.ts";
import type { Chats, Seen } from "./chats.ts";
import { contentOf } from "./content.ts";
import type { EditSecrets } from "./edit-secrets.ts";
import type { Groups } from "./groups.ts";
import { type Listener, originOf, toInbound } from "./inbound.ts";

const UNDECRYPTED = "it could not be decrypted, so its sender's phone was asked to send it again";

/** WhatsApp's own line in a chat, such as that somebody has joined. */
function isNotice({ message, key, messageStubType }: WAMessage): boolean {
  return !message && !key.isViewOnce && messageStubType !== proto.WebMessageInfo.StubType.CIPHERTEXT;
}

export interface Surroundings extends Listener {
  account: AccountContext;
  chats: Chats;
  secrets: EditSecrets;
  groups: Groups;
  store: (event: InboundEvent) => void;
}

/** Turns what one connection receives into the gateway's events, in the order of each chat. */
export class Receiver {
  readonly #connectedAt = Date.now();
  readonly #albums = new Albums();

  constructor(private readonly around: Surroundings) {}

  async take(message: WAMessage): Promise<void> {
    const { account, people, groups, store } = this.around;
    try {
      const origin = originOf(message, this.around);
      if (!origin || isNotice(message)) return;
      people.learnName(origin.sender.id, message.pushName);
      if (origin.peer.kind === "group") origin.roomName = await groups.name(origin.peer.id);
      await this.#read(message, origin);
    } catch (error) {
      store(unreadable("whatsapp", account, error, { id: message.key.id, chat: message.key.remoteJid }));
    }
  }

  async #read(message: WAMessage, origin: EventBase): Promise<void> {
    const { people, store } = this.around;
    const content = contentOf(message.message);
    const source = `${origin.peer.id} ${origin.sender.id}`;
    const predatesConnection = predates(this.#connectedAt, origin.sentAt);
    if (!content) {
      if (message.key.isViewOnce) return store({ ...origin, predatesConnection, Body: note("View once, not shown") });
      // The second attempt has the same ID, and must not count as a duplicate.
      return store({ ...origin, id: `${origin.id}:undecrypted`, refusal: UNDECRYPTED });
    }
    if (isCopy(message)) return;
    if (content.albumMessage) {
      const size = (content.albumMessage.expectedImageCount ?? 0) + (content.albumMessage.expectedVideoCount ?? 0);
      return this.#albums.open(`${source} ${origin.id}`, size);
    }

    const change = changeOf(origin, content, this.around);
    if (change) {
      const isModeration = change.type === "deletion" && origin.peer.kind === "group";
      return store(isModeration && !content.protocolMessage?.key?.fromMe ? await this.#asModeration(change) : change);
    }
    const kind = getContentType(content);
    // Keys and settings that devices exchange.
    if (kind === undefined || kind === "protocolMessage") return;

    const inbound: InboundMessage = { ...toInbound(origin, content, people), predatesConnection };
    const albumId = inbound.attachments && albumOf(message);
    if (albumId) inbound.mayContinue = this.#albums.add(`${source} ${albumId}`);
    if (inbound.Body || inbound.attachments) this.#deliver({ message, inbound });
    else store({ ...origin, refusal: `WhatsApp's ${kind} holds nothing that an agent can be given` });
  }

  /** The server cannot see whose message a deletion names, so each client has to check that an admin sent it. */
  async #asModeration(deletion: Deletion): Promise<Deletion> {
    const { groups, people } = this.around;
    const admins = await groups.admins(deletion.peer.id);
    const isAdmin = admins.some((jid) => people.sender(jid)?.id === deletion.sender.id);
    return isAdmin ? { ...deletion, sender: PLATFORM } : deletion;
  }

  #deliver(seen: Seen): void {
    this.around.chats.remember(seen);
    this.around.secrets.remember(seen.inbound.peer.id, seen.message);
    this.around.store(seen.inbound);
  }
}
