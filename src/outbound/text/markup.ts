// What chat templates put around a model's words, and a server that does not know the template leaves in.

/** Text that is not part of the answer, by the marks at its two ends. */
export interface Span {
  holds: "reasoning" | "tools";
  open: RegExp;
  close: RegExp;
}

export type Markup = { text: string } & ({ kind: "open" | "close"; span: Span } | { kind: "wrapper" | "token" });

export const LONGEST_MARK = 256;

const start = (source: string): RegExp => new RegExp(`^(?:${source})`, "i");
const span = (holds: Span["holds"], open: string, close: string): Span => ({
  holds,
  open: start(open),
  close: start(close),
});
/** With any namespace and attributes: `<seed:think>`, `<invoke name="f">`. */
const element = (holds: Span["holds"], name: string): Span =>
  span(
    holds,
    `<(?:[a-z]+:|[|｜]DSML[|｜])?(?:${name})(?: +[\\w-]+=[^<>]*)?>`,
    `</(?:[a-z]+:|[|｜]DSML[|｜])?(?:${name})>`,
  );
const token = (name: string): string => `<[|｜](?:${name})[|｜]>`;

const ROLE = "(?:system|developer|user|assistant|model|tool)\\b";
/** gpt-oss heads each message with its channel, and a call with its recipient. */
const HEADER_REST = `(?:[^<]|${token("channel|constrain")})*${token("message")}`;
const HEADER_START = `(?:${token("start")}assistant)?`;
const MESSAGE_END = token("end|call|return");

const SPANS: readonly Span[] = [
  element("reasoning", "think|thinking|thought|antthinking"),
  element("reasoning", "reasoning"),
  span("reasoning", "\\[THINK\\]", "\\[/THINK\\]"),
  span("reasoning", "◁think▷", "◁/think▷"),
  span("reasoning", token("START_THINKING|begin_of_thought"), token("END_THINKING|end_of_thought")),
  span("reasoning", "<\\|channel>(?:thought)?", "<channel\\|>"),
  span("tools", `${HEADER_START}(?:${token("channel")}\\w+)? to=${HEADER_REST}`, MESSAGE_END),
  span("reasoning", `${HEADER_START}${token("channel")}analysis${HEADER_REST}`, MESSAGE_END),

  element("tools", "tool_?call"),
  element("tools", "tool_calls"),
  element("tools", "function_call"),
  element("tools", "function_calls"),
  element("tools", "(?:tool|function)_(?:response|result)s?"),
  span("tools", "<invoke +name=[^<>]*>", "</invoke>"),
  span("tools", "<function=[^<>]*>", "</function>"),
  span("tools", "\\[TOOL_CALLS?\\]", "\\[/TOOL_CALLS?\\]"),
  span("tools", "\\[TOOL_RESULTS?\\]", "\\[/TOOL_RESULTS?\\]"),
  span("tools", token("tool[_▁]calls[_▁](?:section_)?begin"), token("tool[_▁]calls[_▁](?:section_)?end")),
  span("tools", token("tool[_▁]call(?:[_▁](?:begin|start))?"), token("tool[_▁]call[_▁]end|/tool_call")),
  span("tools", "<\\|tool_call>", "<tool_call\\|>"),
  span("tools", token("START_ACTION"), token("END_ACTION")),
  span("tools", token("python_tag"), token("eom_id|eot_id")),
];

/** Tags around the answer itself. */
const WRAPPER = start("</?final>");
const TOKEN = start(
  [
    `${HEADER_START}${token("channel")}${HEADER_REST}`,
    `${token("start_header_id")}\\w*${token("end_header_id")}`,
    `(?:${token("im_start|start")}|<start_of_turn>|<\\|turn>)(?:${ROLE})?`,
    token("/?[\\w▁]+"),
    "</s>|<end_of_turn>|<turn\\|>|<eos>|<bos>|\\[/?INST\\]",
  ].join("|"),
);

const WHOLE = /^(?:<[^<>\n]+>|\[\/?[A-Z_]+\]|◁\/?think▷)/;
const UNFINISHED = /^(?:<(?:[/|｜a-zA-Z][^<>\n]*)?|\[\/?[A-Z_]*|◁\/?[a-z]*)$/;
const HAS_HEADER = start(`${token("start|channel|im_start|start_header_id")}|<start_of_turn>|<\\|(?:turn|channel)>`);

/** Whether more text could yet change what `markupAt` makes of this. */
export function isUnfinished(text: string): boolean {
  return text.length < LONGEST_MARK && (UNFINISHED.test(text) || HAS_HEADER.test(text));
}

/** A token is never a word in a sentence, as a tag can be. */
export function isToken({ text }: Markup): boolean {
  return /[|｜]/.test(text);
}

/** The mark that `text` starts with. Inside a span, only its own end and tokens count. */
export function markupAt(text: string, inside?: Span): Markup | undefined {
  if (!WHOLE.test(text)) return undefined;
  for (const span of inside ? [inside] : SPANS) {
    const opener = inside ? undefined : span.open.exec(text)?.[0];
    if (opener) return { kind: "open", text: opener, span };
    const closer = span.close.exec(text)?.[0];
    if (closer) return { kind: "close", text: closer, span };
  }
  const wrapper = inside ? undefined : WRAPPER.exec(text)?.[0];
  if (wrapper) return { kind: "wrapper", text: wrapper };
  const found = TOKEN.exec(text)?.[0];
  return found ? { kind: "token", text: found } : undefined;
}
