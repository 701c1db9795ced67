import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { PAGE_PATH, toParams } from "../inspector/protocol.ts";
import { useConnection, useRoute, useValue } from "./hooks.ts";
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

function Console({ hidden }: { hidden: boolean }): VNode {
  const { tabs, page } = usePages();
  const connection = useConnection();
  const sessionKey = useRoute().params.get("key") ?? undefined;

  return (
    <div class="console" hidden={hidden}>
      <header class="top">
        <h1 class="brand">
          <Icon name="logo" /> <span>Chartroom</span>
        </h1>
        {tabs}
        <IconButton icon="inspect" label="Open in the Stately inspector" onClick={() => openInspector(sessionKey)} />
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        {hasSecret() && <IconButton icon="leave" label="Log out" onClick={logOut} />}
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
