import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { SEARCHED_TABLES } from "../../../storage/agent/erasing.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Traces } from "../../../storage/shared/deletions.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import { callsIn } from "../../agent/tools/results.ts";
import { agentOfScope, ownerOfScope, scopeOfRow } from "../../decisions/scope-keys.ts";
import type { Stores } from "../../decisions/stores.ts";
import { MESSAGE_TOOL } from "../../rules/tool-policy.ts";
import { Person, searchTexts } from "./person.ts";
import { isTriggered, Share } from "./share.ts";

/** The event loop gets a turn after so many rows. */
const SLICE_ROWS = 1000;

/** No index leads from a person to their rows, since every turn would pay for one. */
async function scopesHolding(store: AgentStore, texts: string[]): Promise<string[]> {
  const scopes = new Set<string>();
  for (const table of SEARCHED_TABLES) {
    for (let afterId: number | undefined = -1; afterId !== undefined; await nextTurn()) {
      const slice: { afterId: number; size: number } = { afterId, size: SLICE_ROWS };
      const found = unlessDamaged(() => store.erasing.search(table, texts, slice));
      for (const sessionKey of found?.owners ?? []) scopes.add(scopeOfRow(store.agentId, { sessionKey }));
      afterId = found?.lastId;
    }
  }
  return [...scopes];
}

function postsIn({ entries }: Share): Traces["posts"] {
  return entries.flatMap(({ at, entry }) =>
    (entry.role === "assistant" ? callsIn(entry.content) : []).flatMap(({ name, arguments: args }) => {
      const { message: text, target, channel } = (args ?? {}) as Record<string, unknown>;
      return name === MESSAGE_TOOL.name && typeof text === "string" && (target ?? channel) !== undefined
        ? { at, text }
        : [];
    }),
  );
}

/** Adds what their rows in one session say of them. An alias is not added: on IRC it is a nick that anyone can take. */
function withTracesIn(traces: Traces, share: Share): Traces {
  const { person, rows, tasks, sends } = share;
  const written = [...share.messages.map(({ message }) => message), ...share.jobs.flatMap(({ maker }) => maker ?? [])];
  const sent = written.filter(({ channel, sender }) => person.is(channel, sender));
  // Where the account is a person's own number, what they write to others is in those people's chats.
  const direct = sent.filter(({ peer, sender, selfId }) => peer.kind === "direct" && selfId !== sender?.id);
  const { origin } = rows.session ?? {};
  // A turn that nobody typed has what set it off in place of a sender's name.
  const said = rows.entries.flatMap(({ entry }) =>
    entry.role === "user" && !isTriggered(entry) ? entry.said.filter(share.hasSaid) : [],
  );
  const found: Omit<Traces, "channel"> = {
    ids: sent.flatMap(({ sender }) => sender?.id ?? []),
    names: [
      ...sent.flatMap(({ sender }) => [sender?.name, sender?.username]),
      ...said.map(({ sender, messageId }) => (share.message(messageId) ? undefined : sender)),
      origin && person.hasChat(origin.channel, origin.peer.id) ? origin.label : undefined,
    ].flatMap((name) => name || []),
    chats: direct.flatMap(({ peer, to }) => [peer.id, to ?? peer.id]),
    tasks: tasks.map(({ code }) => code),
    postKeys: sends.flatMap(({ chunk, address }) =>
      chunk.postedBy && !person.isAt(address) ? chunk.idempotencyKey : [],
    ),
    posts: postsIn(share),
  };
  const joined = <Item>(known: Item[], more: Item[]): Item[] => [
    ...new Map([...known, ...more].map((item) => [JSON.stringify(item), item])).values(),
  ];
  return {
    channel: traces.channel,
    ids: joined(traces.ids, found.ids),
    names: joined(traces.names, found.names),
    chats: joined(traces.chats, found.chats),
    tasks: joined(traces.tasks, found.tasks),
    postKeys: joined(traces.postKeys, found.postKeys),
    posts: joined(traces.posts, found.posts),
  };
}

/** Reads one session at a time. One that is damaged is left out, and its database is then known to be damaged. */
export async function* sharesOf(stores: Stores, scopes: Iterable<string>, traces: Traces): AsyncGenerator<Share> {
  const person = new Person(traces);
  for (const scope of scopes) {
    const rows = unlessDamaged(() => stores.agent(agentOfScope(scope)).erasing.rowsOf(ownerOfScope(scope)));
    if (rows) yield new Share(scope, rows, person);
    await nextTurn();
  }
}

/** Follows a person through every agent's database. Returns the scopes that may concern them, and all their traces. */
export async function survey(stores: Stores, known: Traces): Promise<{ scopes: string[]; traces: Traces }> {
  const [scopes, searched] = [new Set<string>(), new Set<string>()];
  for (let traces = known; ;) {
    const before = traces;
    const texts = searchTexts(traces).filter((text) => !searched.has(text));
    for (const text of texts) searched.add(text);
    for (const store of texts.length > 0 ? stores.openAll() : [])
      for (const scope of await scopesHolding(store, texts)) scopes.add(scope);
    for await (const share of sharesOf(stores, scopes, before)) traces = withTracesIn(traces, share);
    if (isDeepStrictEqual(traces, before)) return { scopes: [...scopes].sort(), traces };
  }
}
