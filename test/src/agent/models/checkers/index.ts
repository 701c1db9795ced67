// Strict checkers of request bodies. Each returns the rules of its API that a body breaks.
// No test reaches a hosted provider, so the rules come from the providers' SDKs and published error messages. They import
// nothing of the gateway, so that they do not share its mistakes. Where servers differ, a checker takes the strictest.
// An unknown field is a fault, except on chat completions, where only the hosts openai, mistral and groq refuse one.
// To send a new field, find it in the provider's SDK and add it to the checker.
import { checkAnthropic } from "./anthropic.ts";
import { checkCompletions } from "./completions.ts";
import { checkGoogle } from "./google.ts";
import { checkOllama } from "./ollama.ts";
import { checkResponses } from "./responses.ts";

export type { CheckOptions } from "./checker.ts";

export const checkers = {
  "anthropic-messages": checkAnthropic,
  "openai-completions": checkCompletions,
  "openai-responses": checkResponses,
  "google-generative-ai": checkGoogle,
  ollama: checkOllama,
};
