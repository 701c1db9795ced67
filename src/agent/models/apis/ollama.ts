import { type Api, type ApiOptions, versioned } from "./api.ts";
import { createApi as createCompletionsApi } from "./openai-completions.ts";

/** Ollama serves chat completions under `/v1`. People write its address bare, or with `/api` or `/v1`. */
export function createApi(options: ApiOptions): Api {
  const root = new URL(options.url);
  root.pathname = root.pathname.replace(/\/api\/?$/, "");
  return createCompletionsApi({ ...options, url: new URL(versioned(root, "v1")) });
}
