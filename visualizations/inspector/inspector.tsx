import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import { useValue } from "../console/hooks.ts";
import { Login } from "../console/login.tsx";
import { Problem } from "../console/parts.tsx";
import { access, logInFromAddress } from "../console/secret.ts";
import { InspectorFrame } from "./frame.tsx";
import { fromParams, toParams } from "./protocol.ts";

const url = new URL(document.body.dataset.inspector ?? "");
const asked = fromParams(new URLSearchParams(location.hash.slice(1)));

function Inspector(): VNode {
  const [reveal, setReveal] = useState(asked.reveal);
  const [{ hasAgreed, problem }, setPhase] = useState<{ hasAgreed: boolean; problem?: string }>({ hasAgreed: false });
  if (hasAgreed) {
    const detach = (why?: string): void => setPhase({ hasAgreed: false, problem: why });
    return <InspectorFrame url={url} choice={{ ...asked, reveal }} onDetach={detach} />;
  }
  const agree = (event: Event): void => {
    event.preventDefault();
    setPhase({ hasAgreed: true });
  };
  return (
    <main class="login">
      <form class="panel consent" onSubmit={agree}>
        <h1 class="brand">The Stately inspector</h1>
        <p>
          The inspector is Stately's own page. If you agree, your browser loads it from <strong>{url.host}</strong> and
          hands it the events of the router and of{" "}
          {asked.sessionKey === undefined ? "each session at work" : <code>{asked.sessionKey}</code>}.
        </p>
        <p>Unless you tick the box, it gets no message text, and aliases in place of sessions, chats and senders.</p>
        <label>
          <input type="checkbox" checked={reveal} onChange={(event) => setReveal(event.currentTarget.checked)} />
          Include message text and real IDs
        </label>
        <Problem text={problem} />
        <button class="primary">Load Stately's page</button>
      </form>
    </main>
  );
}

function Page(): VNode | null {
  const { status, problem } = useValue(access);
  if (status === "unknown") return null;
  return status === "granted" ? <Inspector /> : <Login problem={problem} />;
}

logInFromAddress();
// Logging in clears the fragment, and a reload should still find the choice there.
history.replaceState(null, "", `#${toParams(asked).toString()}`);
// Another link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());
render(<Page />, document.body);
