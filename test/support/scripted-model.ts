import { ModelError } from "../../src/agent/models/model.ts";
import { newTexts } from "../../src/testing/scripted-model.ts";

export { createHold, createScriptedModel, newTexts, textOf } from "../../src/testing/scripted-model.ts";

/** For a script: fails the way a provider would. */
export const failing = (failure, retryAfterMs) => () =>
  Promise.reject(new ModelError(failure, `the raw ${failure} detail`, retryAfterMs));

/** What was new to the model in each of its requests. */
export const heard = (model) => model.requests.map((request) => newTexts(request).join(" | "));
