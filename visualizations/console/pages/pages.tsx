import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useRoute, useView } from "../hooks.ts";
import { Badge, shownCount } from "../parts.tsx";
import { Workspace } from "../session/workspace.tsx";
import { Channels } from "./channels.tsx";
import { Inbox } from "./inbox/inbox.tsx";
import { Machines } from "./machines.tsx";
import { Schedules } from "./schedules.tsx";
import { Sessions } from "./sessions.tsx";
import { Usage } from "./usage/usage.tsx";

const PAGES = {
  chat: "Chat",
  inbox: "Inbox",
  sessions: "Sessions",
  schedules: "Schedules",
  channels: "Channels",
  usage: "Usage",
  machines: "Machines",
};

/** The links to the pages, and the page that the address names. */
export function usePages(): { tabs: VNode; page: VNode } {
  const { page: asked, params } = useRoute();
  const [page, title] = Object.entries(PAGES).find(([name]) => name === asked) ?? ["chat", PAGES.chat];
  const overview = useView("overview", {});
  const { channels = [], waiting = {} } = overview.data ?? {};
  const waits = Object.values<number>(waiting).reduce((sum, count) => sum + count, 0);
  const concerns = channels.filter(
    ({ state, stuck }) => stuck ?? (state !== "connected" && state !== "standby"),
  ).length;
  const sessionKey = params.get("key") ?? undefined;
  const agentId = params.get("agent") ?? undefined;
  const fullTitle = `${waits > 0 ? `(${shownCount(waits)}) ` : ""}${title} · Chartroom`;
  // A tab in the background draws no frames, and so runs a plain effect late.
  useLayoutEffect(() => void (document.title = fullTitle), [fullTitle]);

  return {
    tabs: (
      <nav class="tabs" aria-label="Pages">
        {Object.entries(PAGES).map(([name, label]) => (
          <a key={name} href={`#/${name}`} aria-current={name === page ? "page" : undefined}>
            {label}
            {name === "inbox" && <Badge count={waits} title="Waiting for you" />}
            {name === "channels" && <Badge count={concerns} title="Channels that are down, or cannot send" />}
          </a>
        ))}
      </nav>
    ),
    page: (
      <>
        {page === "chat" && <Workspace key={agentId} session={{ agentId }} />}
        {page === "inbox" && <Inbox {...overview} params={params} />}
        {page === "sessions" && (sessionKey ? <Workspace key={sessionKey} session={{ sessionKey }} /> : <Sessions />)}
        {page === "schedules" && <Schedules params={params} />}
        {page === "channels" && <Channels {...overview} />}
        {page === "usage" && <Usage params={params} />}
        {page === "machines" && <Machines params={params} channels={channels} />}
      </>
    ),
  };
}
