import type { Address, Attachment, Peer, Sender, TurnOrigin } from "../../../machines/message.ts";
import type { Json, Media } from "../../../machines/transcript.ts";

/** What a hook returns to refuse. To allow, it returns nothing. */
export interface Refusal {
  /** Why, for the operator. It becomes the reason of the fate. */
  refuse: string;
  /** Markdown for the person who addressed the bot, in place of the gateway's own words. */
  notice?: string;
}

/** Whose turn it is. */
export interface Asker {
  /** The message, as `why` names it. */
  id: string;
  sessionKey: string;
  origin: TurnOrigin;
  channel: string;
  accountId: string;
  peer: Peer;
  threadId?: string;
  /** Unset if nobody typed it. */
  sender?: Sender;
}

interface Common {
  agentId: string;
  /** Only a wildcard or an open policy admitted the turn's sender. */
  isGuest: boolean;
  /** Aborts when the answer is no longer waited for. */
  signal: AbortSignal;
}

export interface TurnFacts extends Asker, Common {
  /**
   * `chatter` did not address the bot, and would be context. A `quote` is another message that came with one, such as
   * the one that it replies to. Its author is the `sender`, and if it is refused the message goes on without it.
   */
  kind: "request" | "chatter" | "quote";
  isEdit: boolean;
  /** With the transcript of any recording. */
  text: string;
  files: Pick<Attachment, "kind" | "mimeType" | "fileName" | "bytes">[];
}

export interface ToolFacts extends Asker, Common {
  tool: string;
  arguments: Record<string, Json>;
  /** A call that needs approval is asked about before a person is, and again with this set before it runs. */
  isApproved: boolean;
}

/** What an operator sends belongs to no turn. */
export interface SendFacts extends Partial<Asker>, Common {
  /** An `aside` is reasoning or a tool's summary. If that is refused, it is left out and the run goes on. */
  kind: "reply" | "aside" | "operator";
  destination: Address;
  /** All of it, as Markdown, with the labels of any buttons. */
  text: string;
  files: Media[];
}

// oxlint-disable-next-line typescript/no-invalid-void-type -- a hook that allows has no return statement
type Hook<Facts> = (facts: Facts) => Refusal | undefined | void | Promise<Refusal | undefined | void>;

/** One that throws, takes too long or returns anything else refuses. After a crash it may be asked again. */
export interface Hooks {
  /** Before any model is shown a message. */
  beforeTurn?: Hook<TurnFacts>;
  /** Before a tool call runs. A refusal ends the run. */
  beforeTool?: Hook<ToolFacts>;
  /** Before anything but the gateway's own words goes to a chat or a reviewer. A refusal ends the run. */
  beforeSend?: Hook<SendFacts>;
  /** How long each may take. The default is 10. */
  timeoutSeconds?: number;
}
