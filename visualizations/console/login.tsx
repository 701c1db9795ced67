import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, Problem } from "./parts.tsx";
import { logIn } from "./secret.ts";

export function Login({ problem }: { problem: string | undefined }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.select());
  const submit = (event: Event): void => {
    event.preventDefault();
    void logIn(input.current?.value.trim() ?? "");
  };
  return (
    <main class="login">
      <form class="panel" onSubmit={submit}>
        <h1 class="brand">
          <Icon name="logo" /> Chartroom
        </h1>
        <label for="secret">The gateway's token or password</label>
        <input id="secret" ref={input} type="password" autocomplete="current-password" required />
        <Problem text={problem} />
        <button class="primary">Log in</button>
        <p class="muted">
          Or open the link that the gateway printed when it started. A token that it made itself is in{" "}
          <code>gateway.token</code> in its state directory.
        </p>
      </form>
    </main>
  );
}
