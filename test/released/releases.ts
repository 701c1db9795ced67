import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliDecompressSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { createGateway } from "../../src/index.ts";
import { createScriptedModel, createTestChannel, createVirtualClock } from "../../src/testing/index.ts";
import { scratchDir } from "../support/scratch.ts";
import { PLUGIN } from "./scenes.mjs";

const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));

export const RELEASES = readdirSync(FIXTURES);
export const fixture = (release, ...path) => join(FIXTURES, release, ...path);
export const scenesOf = (release) => readdirSync(fixture(release, "state")).map((file) => file.split(".")[0]);
export const decompressed = (release, ...path) => brotliDecompressSync(readFileSync(fixture(release, ...path)));

/** A fresh copy of what a scene left. `seen` is what the platforms saw, and what the release's commands reported. */
export function unpack(release, scene) {
  const folder = scratchDir();
  execFileSync("tar", ["-xf", "-", "-C", folder], { input: decompressed(release, "state", `${scene}.tar.br`) });
  const seen = JSON.parse(readFileSync(join(folder, "seen.json"), "utf8"));
  return { folder, stateDir: join(folder, "state"), backup: join(folder, "backup"), seen };
}

const textOf = ({ content }) => content.map(({ text = "" }) => text).join("");

/** Starts today's gateway on a scene's state, `afterMs` after the kill. The model echoes, and every tool answers. `more` is added to its config. */
export async function takeUp({ stateDir, seen }, { afterMs = 1000, port = false, prepare, more } = {}) {
  const file = join(stateDir, "chartroom.json5");
  if (more) writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...more }));
  const [telegram, slack] = [createTestChannel("telegram"), createTestChannel("slack")];
  const [model, clock] = [createScriptedModel(), createVirtualClock(seen.killedAt + afterMs)];
  const [toolCalls, errors] = [[], []];
  const tools = PLUGIN.tools.map((tool) => ({
    ...tool,
    execute({ what }, { sessionKey, callId }) {
      toolCalls.push({ sessionKey, callId, what });
      return `${tool.name} ${what}`;
    },
  }));
  prepare?.({ model });
  const gateway = await createGateway({
    stateDir,
    env: {},
    port,
    channels: [telegram.definition, slack.definition],
    tools,
    owners: [{ id: "desk", claims: ({ peer }) => peer.id === "owned", reply: ({ text }) => `desk: ${text}` }],
    runtime: { candidates: () => [model] },
    clock,
    logTo: { write: (line) => JSON.parse(line).level >= 50 && errors.push(line) },
  });
  const stop = () => Promise.all([gateway.stop(), clock.advance(10_000)]);
  onTestFinished(stop);
  await clock.settle();

  const why = () => gateway.why(undefined, { limit: 1000 });
  const headers = () => ({ authorization: `Bearer ${readFileSync(join(stateDir, "gateway.token"), "utf8").trim()}` });
  return {
    gateway,
    telegram,
    slack,
    model,
    clock,
    seen,
    toolCalls,
    errors,
    stop,
    why,
    headers,
    /** Posts to a route under `/api`, or with no body gets it. */
    async api(path, body) {
      const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
      return (await fetch(`${gateway.url}/api/${path}`, { ...request, headers: headers() })).json();
    },
    /** The fates of one sender's messages, oldest first. */
    fatesOf: async (from) => (await why()).filter(({ sender }) => sender.id === from).map(({ fate }) => fate),
    /** The texts of each request to the model that has these words in it. */
    promptsWith: (words) =>
      model.requests.map(({ messages }) => messages.map(textOf)).filter((texts) => texts.join().includes(words)),
    /** What is sent in answer to a new message. */
    async ask(text, { on = telegram, ...fields }) {
      const before = on.sent.length;
      await on.write(text, fields);
      await clock.advance(1000);
      return on.texts().slice(before);
    },
  };
}
