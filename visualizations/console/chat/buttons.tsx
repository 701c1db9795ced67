import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChatButtons } from "../../chat/protocol.ts";

interface ButtonsProps {
  buttons: ChatButtons;
  /** Something else stands between them and their text, so they repeat it. */
  isApart: boolean;
  press: (index: number) => Promise<void>;
}

export function Buttons({ buttons: { text, labels, pressed }, isApart, press }: ButtonsProps): VNode {
  const [sending, setSending] = useState<number>();
  const isUsed = (pressed ?? sending) !== undefined;
  const click = (index: number): void => {
    if (isUsed) return;
    setSending(index);
    void press(index).finally(() => setSending(undefined));
  };
  return (
    <div class="choices" role="group" aria-label={text}>
      {isApart && (
        <small class="clip muted" dir="auto">
          {text}
        </small>
      )}
      {labels.map((label, index) => (
        // A button that was `disabled` would drop the keyboard's focus.
        <button
          key={label}
          type="button"
          dir="auto"
          aria-disabled={isUsed}
          aria-pressed={index === pressed || undefined}
          onClick={() => click(index)}
        >
          {label}
        </button>
      ))}
      {pressed === undefined && sending !== undefined && <small class="muted">Sending…</small>}
    </div>
  );
}
