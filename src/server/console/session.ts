import { agentText } from "../../../machines/message.ts";
import { type SessionSnapshot, stateOf } from "../../../machines/session/machine.ts";
import { withSender } from "../../../storage/agent/messages.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import { lastModelFailure, pendingIdsBefore } from "../../../storage/agent/watching.ts";
import type { JournalStep, MessagePage, MessageRow, SessionView } from "../../../visualizations/console/protocol.ts";
import type { Transition } from "../../actors/feed.ts";
import type { Cancel } from "../../clock.ts";
import { decodeSnapshot, idleSnapshot, serialise } from "../../decisions/snapshots.ts";
import type { Gateway } from "../../gateway.ts";
import { adviceFor } from "../../operator/advice.ts";
import { startedBy } from "../../operator/started-by.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { journalPage, stepOf } from "./journal.ts";
import { onSessionChange, rowOf } from "./session-list.ts";
import type { View } from "./watch.ts";

const PAGE_SIZE = 50;
const LONGEST_TEXT = 500;

function messageRow({ messages, agentId }: AgentStore, id: number): MessageRow {
  const stored = messages.get(id);
  const { message, prompt, receivedAt, entryId, timeline } = stored;
  const { sender } = withSender(stored);
  // What an adapter got wrong is stored as it came.
  const text = String(agentText(message)) || `[${message.attachments?.[0]?.kind ?? "no text"}]`;
  const start = shortened(text, LONGEST_TEXT);
  return {
    id,
    receivedAt,
    channel: message.channel,
    sender: sender.name ?? sender.id,
    senderId: prompt?.origin || message.channel === WEBCHAT || sender.isSelf ? undefined : message.sender?.id,
    startedBy: startedBy(stored),
    text: start,
    ...(start !== text && { isCut: true }),
    inTranscript: entryId !== null,
    timeline,
    advice: adviceFor(agentId, stored),
  };
}

/** The newest first. */
export function messagePage(store: AgentStore, key: string, before?: number): MessagePage {
  const ids = store.browsing.messageIds(key, PAGE_SIZE + 1, before);
  return { messages: ids.slice(0, PAGE_SIZE).map((id) => messageRow(store, id)), more: ids.length > PAGE_SIZE };
}

/** One session as last committed. It follows the feed, since a replay grows for as long as a session stays busy. */
export class LiveSession implements View<SessionView> {
  #latest: JournalStep | undefined;
  #seen: Transition | undefined;

  constructor(
    private readonly gateway: Gateway,
    private readonly store: AgentStore,
    private readonly key: string,
  ) {}

  subscribe(changed: () => void): Cancel {
    const { feed, host } = this.gateway;
    const remember = (transition: Transition): void => {
      if (transition.actorId === this.key) this.#seen = transition;
    };
    feed.on("transition", remember);
    const cancel = onSessionChange(this.gateway, (key) => key === this.key && changed());
    const unfollow = host.reader.follow(this.key);
    return () => {
      feed.off("transition", remember);
      unfollow();
      cancel();
    };
  }

  read(): SessionView {
    const { store, key } = this;
    const id = store.browsing.lastJournalId(key);
    if (id !== this.#latest?.id) this.#latest = this.#stepAt(id);
    const session = store.sessions.get(key);
    const page = messagePage(store, key);
    const { run } = this.#latest.context;
    return {
      sessionKey: key,
      agentId: store.agentId,
      row: session && rowOf(store, session),
      latest: this.#latest,
      ...page,
      earlierPending: pendingIdsBefore(store.db, key, page.messages.at(-1)?.id ?? 0),
      failure: run && (run.failures > 0 || run.outage) ? lastModelFailure(store.db, key) : undefined,
    };
  }

  #stepAt(id: number): JournalStep {
    const { store, key } = this;
    const stored = store.sessions.snapshot(key);
    const seen = this.#seen;
    // A rebuild replaces the snapshot without a transition.
    if (seen && serialise(seen.after as SessionSnapshot) === stored?.json) return stepOf(id, seen);
    const [replayed] = journalPage(store, key, 1).steps;
    if (replayed) return replayed;
    const snapshot = stored ? decodeSnapshot(stored) : idleSnapshot();
    return { id, at: 0, state: stateOf(snapshot), value: snapshot.value, context: snapshot.context };
  }
}
