// Plays one scene on a build, tells its parent what the platforms saw, and waits to be killed.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cliOf, START } from "./cli.mjs";
import { BASE_CONFIG, PLUGIN, SCENES } from "./scenes.mjs";

const [build, name, stateDir] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(join(build, "dist", file)).href);
const { createGateway, ChannelError, ModelError } = await load("index.js");
const { createScriptedModel, createTestChannel, createVirtualClock } = await load("testing.js");

const { config, play } = SCENES[name];
writeFileSync(join(stateDir, "chartroom.json5"), JSON.stringify({ ...BASE_CONFIG, ...config }, null, 2));
const [telegram, slack] = [createTestChannel("telegram"), createTestChannel("slack")];
const [model, clock] = [createScriptedModel(), createVirtualClock(START)];
const attempts = [];
const toolCalls = [];

const notingSends = ({ definition }) => ({
  ...definition,
  async open(account) {
    const adapter = await definition.open(account);
    const send = (request) => {
      attempts.push({ to: request.to, text: request.content.text, idempotencyKey: request.idempotencyKey });
      return adapter.send(request);
    };
    return { ...adapter, send };
  },
});
const notingCalls = (tool) => ({
  ...tool,
  execute(args, context) {
    toolCalls.push({ sessionKey: context.sessionKey, callId: context.callId, what: args.what });
    return tool.execute(args, context);
  },
});

const options = {
  stateDir,
  env: {},
  port: false,
  channels: [telegram, slack].map(notingSends),
  tools: PLUGIN.tools.map(notingCalls),
  owners: PLUGIN.owners,
  runtime: { candidates: () => [model] },
  clock,
  logTo: { write() {} },
};
const gateway = await createGateway(options);
const restart = () => createGateway(options);

const counts = new Map();
/** Someone writes, and the model gives these replies. The message's ID is its sender and a count, as in `ana-2`. */
async function say(who, text, ...replies) {
  const { on = telegram, ...fields } = typeof who === "string" ? { from: who } : who;
  counts.set(fields.from, (counts.get(fields.from) ?? 0) + 1);
  model.queue(...replies);
  await on.write(text, { id: `${fields.from}-${counts.get(fields.from)}`, ...fields });
  await clock.settle();
}

const cli = cliOf(build, stateDir);
await play({ say, cli, gateway, restart, telegram, slack, model, clock, stateDir, ChannelError, ModelError });
await clock.settle();
process.on("message", () => {}).send({ killedAt: clock.now(), attempts, toolCalls });
