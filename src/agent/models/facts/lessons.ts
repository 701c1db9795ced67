import type { ModelFailure } from "../../../../machines/failure.ts";
import { MESSAGE_TOOL } from "../../../rules/tool-policy.ts";
import { hasImages } from "../shape/images.ts";
import { pdfDigest, pdfsIn } from "../shape/pdfs.ts";
import type { ShapedRequest } from "../shape/request.ts";
import type { Facts } from "./facts.ts";
import type { Thinking } from "./thinking.ts";

/** A request that was refused, and the words of the refusal. */
export interface Refusal {
  failure: ModelFailure;
  words: string;
  request: ShapedRequest;
  facts: Facts;
  thinking: Thinking | undefined;
}

/** What a refusal shows about a model, and what the operator is told of it. */
export interface Lesson {
  facts: Partial<Facts>;
  warning?: string;
}

type Reading = (refusal: Refusal) => Lesson | false | undefined;

const NO_TOOLS =
  /not support (tool|function)|(tools?|tool (use|calling)|function calling)\W+(is|are)? ?(not|un) ?(supported|enabled)|support tool use|enable-auto-tool-choice|tools param requires/i;
const NO_IMAGES =
  /(image|vision|multi-?modal)[^.]{0,60}(not supported|unsupported|only supported|not enabled)|not support[^.]{0,30}(image|vision|multi-?modal)|not a (multi-?modal|vision) model|support image input|unknown variant .image_url|content must be a string|required for image input/i;
/** These are about one image, which is no reason to keep every other from the model. */
const BAD_IMAGE = /image (format|type|size|data|file)|(invalid|unsupported) image|mime|media.type/i;
const ONE_IMAGE = /only supports? (one|a single) image/i;
const ABOUT_PDF = /\b(pdfs?|documents?|files?|input_file|file_data)\b|content(\[\])?.type|content must be a string/i;
const MOST_REFUSED_PDFS = 100;
const BAD_CALL = /tool_use_failed|did not match schema/i;
const NO_SYSTEM_ROLE =
  /(system (role|message)s?|developer instruction) (is |are )?not (supported|enabled)|not support \W?system/i;
const JSON_KEY = /"\w+\\?"\s*:/g;
const MOST_IMAGES = /(?:at most|up to|maximum of|more than|limit of) (\d+) image/i;
const NO_THINKING =
  /not support (thinking|reasoning)|(reasoning[_.]?effort|thinking)\W[^.]{0,60}(not supported|unsupported|not permitted|not enabled)|(unsupported|unrecognized|unknown|not support)[^.]{0,50}(reasoning[_.]?effort|thinking|chat_template_kwargs)/i;
const SCHEMA = /schema|grammar|function_?declarations|function\.parameters|parameters\.properties|\btools?[.[]\d/i;
const TOOL_INDEX = /function_?declarations\[(\d+)\]|\btools?(?:\.|\[|",\s*)(\d+)/i;
const OUTPUT_LIMIT =
  /max_(?:completion_|output_)?tokens.{0,80}?(?:> |at most |less than or equal to \W?|<= ?|\[1, ?|maximum value[^\d]{0,30})(\d+)/i;

const noTools: Reading = ({ words, request }) =>
  request.tools.length > 0 && NO_TOOLS.test(words) && { facts: { tools: false } };

const fewerImages: Reading = ({ words, request, facts: { imageLimits } }) => {
  const count = ONE_IMAGE.test(words) ? 1 : Number(MOST_IMAGES.exec(words)?.[1]);
  if (!hasImages(request.messages) || !(count < imageLimits.count)) return undefined;
  return { facts: count === 0 ? { images: false } : { imageLimits: { ...imageLimits, count } } };
};

const noImages: Reading = ({ words, request }) =>
  NO_IMAGES.test(words) && !BAD_IMAGE.test(words) && hasImages(request.messages) && { facts: { images: false } };

const reasoningContent: Reading = ({ words, facts }) => {
  if (!words.includes("reasoning_content")) return undefined;
  const wanted = /missing|must be passed|required/i.test(words) ? "all" : "none";
  return facts.reasoningContent !== wanted && { facts: { reasoningContent: wanted } };
};

const noThinking: Reading = ({ words, thinking }) =>
  thinking &&
  NO_THINKING.test(words) && {
    facts: { levels: {} },
    warning: `it refused the thinking level "${thinking.level}", so it is asked for none`,
  };

const noStreamUsage: Reading = ({ words, facts }) =>
  facts.streamUsage && words.includes("stream_options") && { facts: { streamUsage: false } };

const otherTokensField: Reading = ({ words, facts }) =>
  facts.maxTokensField === "max_tokens" &&
  /use \W?max_completion_tokens/i.test(words) && { facts: { maxTokensField: "max_completion_tokens" } };

const lessOutput: Reading = ({ words, facts }) => {
  const limit = Number(OUTPUT_LIMIT.exec(words)?.[1]);
  if (!(limit > 0 && limit < (facts.maxTokens ?? Infinity))) return undefined;
  return { facts: { maxTokens: limit }, warning: `it writes at most ${limit} tokens, so it is asked for no more` };
};

const noSystemRole: Reading = ({ words, request }) =>
  request.system !== undefined && NO_SYSTEM_ROLE.test(words) && { facts: { systemRole: false } };

const badSchema: Reading = ({ words, request: { tools }, facts }) => {
  if (tools.length === 0 || !SCHEMA.test(words) || BAD_CALL.test(words)) return undefined;
  if (!facts.simpleSchemas) return { facts: { simpleSchemas: true } };
  const [, declaration, index = declaration] = TOOL_INDEX.exec(words) ?? [];
  const quoted = new Set(words.replace(JSON_KEY, "").split(/['"`\\]/));
  const tool = tools[Number(index)] ?? tools.find(({ name }) => quoted.has(name) || words.includes(`tool ${name} `));
  // Some rooms can be answered only with the message tool, and its schema is as plain as can be.
  const refused = tool ? [tool] : tools.filter(({ name }) => name !== MESSAGE_TOOL.name);
  if (refused.length === 0) return undefined;
  return {
    facts: { refusedTools: [...facts.refusedTools, ...refused.map(({ name }) => name)] },
    warning: tool
      ? `the tool ${tool.ownName} is left out, because its schema was refused`
      : `it refused a tool's schema without saying which, so every tool but ${MESSAGE_TOOL.name} is left out`,
  };
};

/** Each server words this in its own way, and a PDF's text loses little, so the text is tried whatever was said. */
const pdfsAsText: Reading = ({ failure, words, request, facts }) => {
  const files = pdfsIn(request.messages);
  if (files.length === 0 || !(failure === "invalid" || failure === "context_overflow" || ABOUT_PDF.test(words)))
    return undefined;
  return {
    facts: { refusedPdfs: [...facts.refusedPdfs.slice(-MOST_REFUSED_PDFS), ...files.map(pdfDigest)] },
    warning: "it refused a request that held a PDF, so it is given that PDF's text",
  };
};

const namedPdf: Reading = (refusal) => ABOUT_PDF.test(refusal.words) && pdfsAsText(refusal);

const READINGS = [
  // First, because a server that knows no files may complain of them as if they were images.
  namedPdf,
  noTools,
  fewerImages,
  noImages,
  reasoningContent,
  noThinking,
  noStreamUsage,
  otherTokensField,
  lessOutput,
  noSystemRole,
  badSchema,
  pdfsAsText,
];

/** What to change so that the request is accepted, if the refusal says. It always changes the facts. */
export function lessonIn(refusal: Refusal): Lesson | undefined {
  for (const read of refusal.failure === "context_overflow" ? [pdfsAsText] : READINGS) {
    const lesson = read(refusal);
    if (lesson) return lesson;
  }
  return undefined;
}

const WINDOW = [
  /"n_ctx":\s*(\d+)/,
  /tokens per min\w* \(TPM\): Limit (\d+)/i,
  /too long: \d+ tokens > (\d+)/i,
  /(?:maximum (?:context|prompt) length|context (?:length|window|size))(?: is| of)?(?: only)? \(?(\d+)/i,
  /maximum number of tokens allowed \((\d+)/i,
];

/** The window that a refusal of a long prompt names. */
export function windowIn(words: string): number | undefined {
  return WINDOW.map((pattern) => Number(pattern.exec(words)?.[1])).find((tokens) => tokens >= 256);
}
