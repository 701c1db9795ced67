import type { RefObject, VNode } from "preact";
import { useId, useLayoutEffect } from "preact/hooks";
import { Icon } from "../parts.tsx";
import type { Conversation } from "./conversation.ts";

/** There focus raises a keyboard over the page, and that keyboard has no Shift+Enter. */
export const isTouchScreen = (): boolean => matchMedia("(pointer: coarse)").matches;

interface ComposerProps {
  conversation: Conversation;
  box: RefObject<HTMLTextAreaElement | null>;
  typed: string;
  isBusy: boolean;
  /** Who else is in the session, and might be mistaken for the recipient. */
  others?: VNode | string;
  onSend(this: void): void;
}

export function Composer({ conversation, box, typed, isBusy, others, onSend }: ComposerProps): VNode {
  const id = useId();
  useLayoutEffect(() => {
    if (!isTouchScreen()) box.current?.focus();
  }, []);

  const submit = (event: Event): void => {
    event.preventDefault();
    const text = box.current?.value ?? "";
    box.current?.focus();
    if (text.trim() === "") return;
    conversation.type("");
    void conversation.send(text);
    onSend();
  };
  const press = (event: KeyboardEvent): void => {
    const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || isTouchScreen());
    if (event.key === "Enter" && sends && !event.isComposing) submit(event);
  };
  const stop = (): void => {
    conversation.stop();
    box.current?.focus();
  };
  return (
    <form class="composer" onSubmit={submit}>
      <p class="recipient">
        <label for={id}>Message to the model</label>
        {others && <span id={`${id}-others`}>, not to {others}. The answer comes only here.</span>}
      </p>
      <textarea
        id={id}
        ref={box}
        rows={1}
        aria-describedby={others ? `${id}-others` : undefined}
        placeholder={isBusy ? "Write to the model while it works…" : "Write to the model, or /help"}
        value={typed}
        onInput={(event) => conversation.type(event.currentTarget.value)}
        onKeyDown={press}
      />
      {isBusy && (
        <button type="button" onClick={stop}>
          <Icon name="stop" /> Stop
        </button>
      )}
      <button class="primary">
        <Icon name="send" /> Send to model
      </button>
    </form>
  );
}
