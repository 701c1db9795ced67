import type { Address, Incoming, Sender } from "../../../machines/message.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { Traces } from "../../../storage/shared/deletions.ts";
import { token } from "../../agent/framing/escape.ts";
import { foldId } from "../../routing/identity-links.ts";
import { readingsOfKey } from "../../routing/parse-key.ts";
import { escapeId } from "../../routing/session-key.ts";

const SHORTEST_NAME = 3;
const POST_DELAY_MS = 25 * 60 * 60_000;
const POST_START = 40;

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");
const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Finds any of these where no letter or digit adjoins it. */
export function wholeWords(texts: readonly string[]): RegExp {
  const escaped = texts
    .toSorted((a, b) => b.length - a.length)
    .map((text) => text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&"));
  return new RegExp(`(?<![\\p{L}\\p{N}])(?:${escaped.join("|") || "(?!)"})(?![\\p{L}\\p{N}])`, "gu");
}

/** The texts of which every row that may concern them holds at least one. */
export function searchTexts({ ids, chats, names, tasks, postKeys, posts }: Traces): string[] {
  const longestWord = (text: string): string =>
    (text.match(/[\p{L}\p{N}]+/gu) ?? []).reduce((a, b) => (b.length > a.length ? b : a), "");
  const spellings = [...ids, ...chats].flatMap((id) => [id, token(id), escapeId(foldId(id))]);
  const texts = [...spellings, ...tasks, ...postKeys, ...posts.map(({ text }) => longestWord(text))];
  const named = names.map((name) => (name.length < SHORTEST_NAME ? JSON.stringify(name) : inJson(name)));
  return [...new Set([...texts.filter(Boolean).map(inJson), ...named])];
}

/** Tells what is somebody's. A name is no proof, since anyone can take one. */
export class Person {
  readonly #labels: string[];
  readonly #idOrName: RegExp;
  readonly #inNotice: RegExp;

  constructor(readonly traces: Traces) {
    const { channel, ids, chats, names, tasks } = traces;
    this.#labels = ids.map(token);
    this.#idOrName = wholeWords([...ids, ...names.filter(({ length }) => length >= SHORTEST_NAME)]);
    this.#inNotice = wholeWords([...tasks, ...[...ids, ...chats].map((id) => `${channel}:${id}`)]);
  }

  is(channel: string, sender: Sender | undefined): boolean {
    const ids = sender ? [sender.id, ...(sender.aliases ?? [])] : [];
    return channel === this.traces.channel && ids.some((id) => this.traces.ids.includes(id));
  }

  hasChat(channel: string, peerId: string): boolean {
    return channel === this.traces.channel && this.traces.chats.includes(peerId);
  }

  isAt(address: Address | undefined): boolean {
    return address !== undefined && this.hasChat(address.channel, address.to);
  }

  /** They sent it, or it was in their direct chat. */
  owns({ channel, sender, peer }: Incoming): boolean {
    return this.is(channel, sender) || (peer.kind === "direct" && this.hasChat(channel, peer.id));
  }

  /** They set it, or it delivers to their direct chat. */
  ownsJob({ maker, delivery }: Job): boolean {
    return maker ? this.owns(maker) : typeof delivery === "object" && this.isAt(delivery);
  }

  /** Whether a session key is that of their direct chat. One without a channel may serve somebody else as well. */
  hasKey(key: string): boolean {
    const { channel, chats } = this.traces;
    return readingsOfKey(key).some(
      (reading) =>
        reading.kind === "direct" &&
        (reading.channel ?? channel) === channel &&
        chats.map(foldId).includes(reading.peer),
    );
  }

  /** Whether a `senderLabel` is theirs. */
  hasLabel(label: string): boolean {
    return this.#labels.some((id) => label === id || label.endsWith(` (${id})`));
  }

  /** For an imported text, which does not say who wrote it. */
  isNamedIn(text: string): boolean {
    return text.search(this.#idOrName) !== -1;
  }

  /** Whether the gateway's own words tell of them, or of a task of theirs. */
  isSubjectOf(notice: string): boolean {
    return notice.search(this.#inNotice) !== -1;
  }

  /** Whether one of their turns posted this. The text has been rendered and cut into chunks since. */
  hasPosted(at: number, { text, sendKey = "" }: { text: string; sendKey?: string }): boolean {
    const { postKeys, posts } = this.traces;
    if (postKeys.some((key) => sendKey.startsWith(`${key}/`))) return true;
    const shown = lettersOf(text);
    return posts.some((post) => {
      const written = lettersOf(post.text);
      const isSame = written.includes(shown) || shown.includes(written.slice(0, POST_START));
      return isSame && shown !== "" && written !== "" && at >= post.at && at < post.at + POST_DELAY_MS;
    });
  }
}
