import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { PAGE_PATH, toParams } from "../inspector/protocol.ts";
import { Conversation } from "./chat/conversation.ts";
import { useConnection, useRoute, useValue } from "./hooks.ts";
import { connect } from "./live.ts";
import { Login } from "./login.tsx";
import { usePages } from "./pages/pages.tsx";
import { Icon, IconButton } from "./parts.tsx";
import { access, hasSecret, logOut } from "./secret.ts";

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

function leave(): void {
  if (!Conversation.hasUnsent || confirm("A message has not been sent yet. Log out and lose it?")) logOut();
}

function Console(): VNode {
  useEffect(() => void connect(), []);
  const { tabs, page } = usePages();
  const connection = useConnection();
  const sessionKey = useRoute().params.get("key") ?? undefined;

  return (
    <div class="console">
      <header class="top">
        <h1 class="brand">
          <Icon name="logo" /> <span>Chartroom</span>
        </h1>
        {tabs}
        <IconButton icon="inspect" label="Open in the Stately inspector" onClick={() => openInspector(sessionKey)} />
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        {hasSecret() && <IconButton icon="leave" label="Log out" onClick={leave} />}
      </header>
      {connection === "reconnecting" && (
        <p class="offline" role="alert">
          The gateway does not answer. Reconnecting… What you write meanwhile is sent when it is back.
        </p>
      )}
      {page}
    </div>
  );
}

export function App(): VNode | null {
  const { status, problem } = useValue(access);
  if (status === "unknown") return null;
  return status === "granted" ? <Console /> : <Login problem={problem} />;
}
