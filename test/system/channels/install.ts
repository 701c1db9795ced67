import { onTestFinished } from "vitest";
import { startModel } from "../../support/fake-model.ts";
import { createInstall } from "../../support/process.ts";

/** An install with these channels and a loopback model, which says `pong` until its script is replaced. */
export async function installWith(channels, env, more) {
  const model = await startModel(() => "pong");
  onTestFinished(model.close);
  const models = { providers: { fake: { baseUrl: model.url, apiKey: "loopback-only-key" } } };
  return { ...createInstall({ channels, models, agents: { defaults: { model: "fake/echo" } }, ...more }, env), model };
}

/** Everything that a process has printed. */
export const outputOf = ({ stdout, stderr }) => stdout + stderr;
