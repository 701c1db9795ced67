import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

const SHOWN_MS = 2000;
const COPY_ICON = "M9 9h11v11H9zM5 15H4V4h11v1";

/** `navigator.clipboard` is missing from pages served over plain HTTP on a LAN. There the selection is copied. */
async function copy(text: string, holder: HTMLElement | null): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    if (holder) getSelection()?.selectAllChildren(holder);
    return document.execCommand("copy");
  }
}

/** A block of code, with a button that copies it. */
export function Code({ text }: { text: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(undefined), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);
  // A shell would run a command that is pasted with its line break.
  const click = async (): Promise<void> =>
    setOutcome((await copy(text.replace(/\n$/, ""), code.current)) ? "Copied" : "Not copied");
  return (
    <div class="code">
      <pre tabIndex={0}>
        <code ref={code}>{text}</code>
      </pre>
      <button type="button" title="Copy" aria-label={outcome ?? "Copy"} onClick={() => void click()}>
        {outcome ?? (
          <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d={COPY_ICON} />
          </svg>
        )}
      </button>
    </div>
  );
}

export function Folded({ title, text, isError }: { title: string; text: string; isError?: boolean }): VNode {
  return (
    <details class="folded" data-error={isError}>
      <summary>{title}</summary>
      <Code text={text} />
    </details>
  );
}
