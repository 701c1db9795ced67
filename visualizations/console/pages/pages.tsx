import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { useRoute, useView } from "../hooks.ts";
import { Workspace } from "../session/workspace.tsx";
import { Channels } from "./channels.tsx";
import { Machines } from "./machines.tsx";
import { Sessions } from "./sessions.tsx";

const PAGES = { chat: "Chat", sessions: "Sessions", channels: "Channels", machines: "Machines" };

/** The links to the pages, and the page that the address names. */
export function usePages(): { tabs: VNode; page: VNode } {
  const { page: asked, params } = useRoute();
  const [page, title] = Object.entries(PAGES).find(([name]) => name === asked) ?? ["chat", PAGES.chat];
  const overview = useView("overview", {});
  const { channels = [], pairing = [] } = overview.data ?? {};
  const concerns = pairing.length + channels.filter(({ state }) => state !== "connected" && state !== "standby").length;
  const sessionKey = params.get("key") ?? undefined;
  const agentId = params.get("agent") ?? undefined;
  useEffect(() => void (document.title = `${title} · Chartroom`), [title]);

  return {
    tabs: (
      <nav class="tabs" aria-label="Pages">
        {Object.entries(PAGES).map(([name, label]) => (
          <a key={name} href={`#/${name}`} aria-current={name === page ? "page" : undefined}>
            {label}
            {name === "channels" && concerns > 0 && (
              <span class="badge" title="Pairing requests, and channels that are down">
                {concerns}
              </span>
            )}
          </a>
        ))}
      </nav>
    ),
    page: (
      <>
        {page === "chat" && <Workspace key={agentId} session={{ agentId }} />}
        {page === "sessions" && (sessionKey ? <Workspace key={sessionKey} session={{ sessionKey }} /> : <Sessions />)}
        {page === "channels" && <Channels {...overview} />}
        {page === "machines" && <Machines params={params} />}
      </>
    ),
  };
}
