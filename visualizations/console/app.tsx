import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { PAGE_PATH, toParams } from "../inspector/protocol.ts";
import { useConnection, useRoute, useValue, useView } from "./hooks.ts";
import { Login } from "./login.tsx";
import { Channels } from "./pages/channels.tsx";
import { Machines } from "./pages/machines.tsx";
import { Sessions } from "./pages/sessions.tsx";
import { Icon, IconButton } from "./parts.tsx";
import { access, hasSecret, logOut } from "./secret.ts";
import { Workspace } from "./session/workspace.tsx";

const PAGES = { chat: "Chat", sessions: "Sessions", channels: "Channels", machines: "Machines" };
const THEME_KEY = "chartroom.theme";

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem(THEME_KEY) ?? "";

/** Switching back to what the system prefers goes back to following it. */
function switchTheme(): void {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  dataset.theme = (dataset.theme || system) === system ? other : "";
  localStorage.setItem(THEME_KEY, dataset.theme);
}

/** Opens the page that asks before it loads Stately's. As a tab of this one, it inherits the login. */
function openInspector(sessionKey?: string): void {
  open(`${PAGE_PATH}#${toParams({ sessionKey, reveal: false }).toString()}`);
}

function Console({ hidden }: { hidden: boolean }): VNode {
  const { page: asked, params } = useRoute();
  const [page, title] = Object.entries(PAGES).find(([name]) => name === asked) ?? ["chat", PAGES.chat];
  const overview = useView("overview", {});
  const { channels = [], pairing = [] } = overview.data ?? {};
  const concerns = pairing.length + channels.filter(({ state }) => state !== "connected" && state !== "standby").length;
  const connection = useConnection();
  const sessionKey = params.get("key") ?? undefined;
  const agentId = params.get("agent") ?? undefined;
  useEffect(() => void (document.title = `${title} · Chartroom`), [title]);

  return (
    <div class="console" hidden={hidden}>
      <header class="top">
        <h1 class="brand">
          <Icon name="logo" /> <span>Chartroom</span>
        </h1>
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
        <IconButton icon="inspect" label="Open in the Stately inspector" onClick={() => openInspector(sessionKey)} />
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        {hasSecret() && <IconButton icon="leave" label="Log out" onClick={logOut} />}
      </header>
      {connection === "reconnecting" && (
        <p class="offline" role="alert">
          The gateway does not answer. Reconnecting… What you write meanwhile is sent when it is back.
        </p>
      )}
      {page === "chat" && <Workspace key={agentId} session={{ agentId }} />}
      {page === "sessions" && (sessionKey ? <Workspace key={sessionKey} session={{ sessionKey }} /> : <Sessions />)}
      {page === "channels" && <Channels {...overview} />}
      {page === "machines" && <Machines params={params} />}
    </div>
  );
}

export function App(): VNode {
  const { status, problem } = useValue(access);
  // The console stays alive behind a second login, so that what it has not sent yet is kept.
  const wasGranted = useRef(false);
  wasGranted.current ||= status === "granted";
  return (
    <>
      {status === "denied" && <Login problem={problem} />}
      {wasGranted.current && <Console hidden={status !== "granted"} />}
    </>
  );
}
