import type { Media } from "../../machines/transcript.ts";
import {
  type AccountContext,
  type ChannelAdapter,
  ChannelError,
  type Link,
  type SendRequest,
  type SentMessage,
} from "../contract.ts";
import { rootOf } from "../shared/http.ts";
import { Lifetime } from "../shared/lifetime.ts";
import { spellOutLinks } from "../shared/links.ts";
import { parseSettings } from "../shared/settings.ts";
import { SoleReactions } from "../shared/sole-reaction.ts";
import { ContainerTransport } from "./container.ts";
import { ManagedTransport } from "./managed.ts";
import { Messages, parseMessageId } from "./messages.ts";
import { NativeTransport } from "./native.ts";
import { People } from "./people.ts";
import { Receiver } from "./receiver.ts";
import { signalSettings, type TransportSettings } from "./settings.ts";
import { recipientOf } from "./target.ts";
import type { MessageName, Transport } from "./transport.ts";
import { Trust } from "./trust.ts";

/** Each transport shows a sign of life every 15 seconds. */
const STALL_MS = 60_000;

function messageNamed(id: string): MessageName {
  const name = parseMessageId(id);
  if (name) return name;
  throw new ChannelError("permanent", `${JSON.stringify(id)} is no Signal message's ID, which is <timestamp>:<author>`);
}

function transportFor(number: string, accountId: string, settings: TransportSettings): Transport {
  const { kind, url, httpPort = accountId === "default" ? 8080 : 0 } = settings;
  if (url === undefined) return new ManagedTransport(number, { ...settings, httpPort });
  return new (kind === "container" ? ContainerTransport : NativeTransport)(number, rootOf(url));
}

/** A semicolon or comma in the name would end its field. */
function dataUri({ mimeType, fileName, data }: Media): string {
  const name = fileName ? `;filename=${fileName.replace(/[;,/\\\p{Cc}]/gu, "_")}` : "";
  return `data:${mimeType.replace(/\s*[;,].*/s, "")}${name};base64,${data}`;
}

export function openSignal(account: AccountContext): ChannelAdapter {
  const { account: number, accountUuid, transport: settings = {} } = parseSettings("Signal", signalSettings, account);
  if (number === undefined) {
    const advice = "set account. Named accounts inherit neither it nor transport";
    throw new ChannelError("auth", `Signal needs the number that signal-cli holds: ${advice}`);
  }
  const transport = transportFor(number, account.accountId, settings);
  const people = new People({ number, uuid: accountUuid }, transport, account.log);
  const messages = new Messages(people);
  const trust = new Trust(number, settings);
  const reactions = new SoleReactions("Signal");

  async function listen(link: Link): Promise<void> {
    const lifetime = new Lifetime(link.signal);
    trust.reportTo(link);
    messages.restore(link.cursor());
    const receiver = new Receiver({
      account,
      people,
      messages,
      trust,
      // signal-cli has acknowledged an event before it gets here, so each goes to disk without waiting for the last.
      store(event) {
        link.receive([event]).catch(lifetime.end);
        if (event.type === "edit") link.saveCursor(messages.toCursor()).catch(lifetime.end);
      },
    });
    const events = {
      opened: () => link.ready(),
      alive: () => link.alive(),
      received: (json: string) => receiver.take(json),
    };
    await lifetime.during(transport.listen(events, lifetime));
  }

  async function send({ to, content, media, replyTo, signal }: SendRequest): Promise<SentMessage> {
    const recipient = recipientOf(to);
    const quoted = parseMessageId(replyTo);
    const quote = quoted && { ...quoted, text: messages.find(to, replyTo)?.text };
    const message = { content: spellOutLinks(content), attachment: media && dataUri(media), quote };
    const { timestamp } = await trust.watch(recipient, transport.send(recipient, message, signal));
    return { messageId: timestamp === undefined ? undefined : messages.idOf(timestamp, people.self) };
  }

  return {
    listen,
    // A second daemon of our own would wait for the first one's lock on the account.
    ...(settings.url !== undefined && { identify: (signal) => transport.check(signal).then(() => number) }),
    send,
    typing: async ({ to, signal }) => transport.typing(recipientOf(to), true, signal),
    stopTyping: async ({ to, signal }) => transport.typing(recipientOf(to), false, signal),
    react(request) {
      const { to, messageId, remove = false, signal } = request;
      return reactions.change(request, (emoji) =>
        transport.react(recipientOf(to), messageNamed(messageId), emoji, remove, signal),
      );
    },
    async markRead({ to, messageId, signal }) {
      if (recipientOf(to).kind !== "group") await transport.markRead(messageNamed(messageId), signal);
    },
    async locate({ to, signal }) {
      const recipient = recipientOf(to);
      if (recipient.kind === "phone" || recipient.kind === "group") return undefined;
      return { peer: { kind: "direct", id: await people.idOf(recipient, signal) } };
    },
    download: ({ ref }, signal) => transport.download(ref, signal),
    stallMs: STALL_MS,
  };
}
