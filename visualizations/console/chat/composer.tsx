import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../parts.tsx";
import type { Conversation } from "./conversation.ts";

export function Composer(props: { conversation: Conversation; typed: string; isBusy: boolean }): VNode {
  const { conversation, typed, isBusy } = props;
  const box = useRef<HTMLTextAreaElement>(null);
  // On a touch screen, focus would raise a keyboard over the page.
  useLayoutEffect(() => {
    if (!matchMedia("(pointer: coarse)").matches) box.current?.focus();
  }, []);

  const submit = (event: Event): void => {
    event.preventDefault();
    const text = box.current?.value ?? "";
    box.current?.focus();
    if (text.trim() === "") return;
    conversation.type("");
    void conversation.send(text);
  };
  const stop = (): void => {
    conversation.stop();
    box.current?.focus();
  };
  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={box}
        rows={1}
        aria-label="Message"
        placeholder={isBusy ? "Write while it works…" : "Write a message, or /help"}
        value={typed}
        onInput={(event) => conversation.type(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
      />
      {isBusy && (
        <button type="button" title="Stop" aria-label="Stop" onClick={stop}>
          <Icon name="stop" />
        </button>
      )}
      <button class="primary" title="Send" aria-label="Send">
        <Icon name="send" />
      </button>
    </form>
  );
}
