import type { AssistantMessage, ModelMessage } from "../../../machines/transcript.ts";
import { type Clock, sleep } from "../../clock.ts";
import { assistantText } from "../prompt/messages.ts";
import type { Model, ModelRequest } from "./model.ts";

export const DEMO = "demo";

const WORD_MS = 120;
// Nobody reads an answer and replies this fast, so a request that soon is for messages sent during the answer.
const MEANWHILE_MS = 1000;
const LONGEST_QUOTE = 120;

const LABEL = "This is the demo model, a script with no AI.";
const INVITATION = "I write slowly on purpose: send another message before I finish, and watch it join this run.";
const NEXT_STEP =
  "For real answers, set `ANTHROPIC_API_KEY` or `OPENAI_API_KEY` and restart, or see `docs/models.md` for other providers.";

/** Answers without a key or a network, slowly enough for a newcomer to see a second message steer the run. */
export class DemoModel implements Model {
  readonly provider = DEMO;
  readonly id = DEMO;
  readonly contextTokens = 200_000;
  readonly price = { input: 0, output: 0 };
  /** When each recent answer ended, by session. */
  private readonly endedAt = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  async call(request: ModelRequest): Promise<AssistantMessage> {
    const { messages, cacheKey, signal } = request;
    for (const [key, time] of this.endedAt) if (this.clock.now() - time > MEANWHILE_MS) this.endedAt.delete(key);
    const heard = newQuotes(messages).join(", then ") || "nothing";
    const middle = this.endedAt.has(cacheKey)
      ? `While I was writing, you added ${heard}. It was kept for me, and nothing was cut off.`
      : `I heard ${heard}. ${INVITATION}`;
    const text = `${LABEL} ${middle}\n\n${NEXT_STEP}`;

    for (const word of text.split(/(?<=\s)(?=\S)/)) {
      await sleep(this.clock, WORD_MS, signal);
      request.onDelta({ type: "text", text: word });
    }
    request.onDelta({ type: "textEnd" });
    this.endedAt.set(cacheKey, this.clock.now());
    return assistantText(text, DEMO, DEMO);
  }
}

/** What was said since the last answer. */
function newQuotes(messages: ModelMessage[]): string[] {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap((message) => (message.role === "user" ? message.content : []))
    .map((part) => (part.type === "text" ? quote(part.text) : "an image"));
}

/** A long text is quoted by its end, since a room's context comes before the message itself. */
function quote(text: string): string {
  const characters = Array.from(text.trim().replace(/\s+/g, " "));
  return `“${characters.length > LONGEST_QUOTE ? "…" : ""}${characters.slice(-LONGEST_QUOTE).join("")}”`;
}
