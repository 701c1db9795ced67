import type { ComponentChildren, VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { WithCode } from "../../parts.tsx";

/** What came of an action. `next` is what can be done next, such as an undo. */
export interface Outcome {
  text: string;
  warning?: string;
  next?: Action[];
}

export interface Action {
  label: string;
  primary?: boolean;
  /** With no outcome, the card stays open for more. */
  run(this: void): Promise<Outcome | undefined>;
}

export interface Acting {
  isBusy: boolean;
  outcome?: Outcome;
  problem?: string;
  start(this: void, action: Action): void;
}

/** Runs one action at a time. `keep` is called as one starts, so that its card outlasts its row in the view. */
export function useActing(keep: () => void): Acting {
  const [state, setState] = useState<Omit<Acting, "start">>({ isBusy: false });
  // A second click can come before the next drawing.
  const isRunning = useRef(false);
  const finish = (changes: Partial<Acting>): void => {
    isRunning.current = false;
    setState((before) => ({ ...before, isBusy: false, problem: undefined, ...changes }));
  };
  return {
    ...state,
    start({ run }) {
      if (isRunning.current) return;
      isRunning.current = true;
      keep();
      setState((before) => ({ ...before, isBusy: true }));
      run().then(
        (outcome) => finish({ outcome }),
        ({ message }: Error) => finish({ problem: message }),
      );
    },
  };
}

export function Actions({ actions, acting, off }: { actions: Action[]; acting: Acting; off: boolean }): VNode {
  return (
    <div class="actions">
      {actions.map((action) => (
        <button
          key={action.label}
          type="button"
          class={action.primary ? "primary" : undefined}
          // Unlike `disabled`, this lets the button keep the keyboard's focus.
          aria-disabled={off}
          // The second click of a double click does nothing, whatever has come under the pointer.
          onClick={({ detail }) => !off && detail < 2 && acting.start(action)}
        >
          {action.label}
        </button>
      ))}
    </div>
  );
}

/** Shown below the buttons, so that nothing above it moves. */
export function Result({ acting }: { acting: Acting }): VNode {
  const { outcome, problem, isBusy } = acting;
  return (
    <>
      <div class="outcome" role="status">
        {outcome && (
          <p class="grow">
            {outcome.text}{" "}
            {outcome.warning && (
              <strong class="warning">
                <WithCode text={outcome.warning} />
              </strong>
            )}
          </p>
        )}
        {outcome?.next && <Actions actions={outcome.next} acting={acting} off={isBusy} />}
      </div>
      {problem && (
        <p class="problem" role="alert">
          <WithCode text={problem} />
        </p>
      )}
    </>
  );
}

/** Something that a person can act on. Once an action has succeeded the buttons are off, and its outcome is shown. */
export function Card(props: {
  title: ComponentChildren;
  /** A line under the title. */
  about?: ComponentChildren;
  /** Beside the title, such as a pill. */
  mark?: ComponentChildren;
  actions: Action[];
  acting: Acting;
  children?: ComponentChildren;
}): VNode {
  const { acting, actions } = props;
  const id = useId();
  return (
    <article class="card" aria-labelledby={id} aria-busy={acting.isBusy}>
      <header>
        <div class="grow">
          <h3 id={id}>{props.title}</h3>
          <small>{props.about}</small>
        </div>
        {props.mark}
      </header>
      <div class="body">{props.children}</div>
      <Actions actions={actions} acting={acting} off={acting.isBusy || acting.outcome !== undefined} />
      <Result acting={acting} />
    </article>
  );
}
