import { once } from "node:events";
import { defaultAgentId } from "../../config/agents.ts";
import { Service } from "../../serve.ts";
import { print } from "../output.ts";
import { releaseStartUpMemory } from "../start-up-memory.ts";
import { sourceOf, type StateOptions } from "../state.ts";

const DEMO_ADVICE = `No model is set up, so the built-in demo answers. It is not an AI.
For a real one, set ANTHROPIC_API_KEY or OPENAI_API_KEY and start again; docs/models.md has the others.`;

/** The link carries only a token that the gateway made itself. A secret of the operator's is never printed. */
function welcome(service: Service): string {
  const { config, runtime } = service.gateway.setups.current;
  const agentId = defaultAgentId(config);
  const [model] = runtime.candidates(agentId);
  const { url, listener: { auth } = {} } = service;
  const link = auth && auth.mode !== "none" && auth.generated ? `${url}/#token=${auth.secret}` : `${url}/`;
  return [
    `Chartroom is running. Chat with it at\n\n  ${link}\n`,
    service.usesDemo(agentId) ? DEMO_ADVICE : `The model is ${model?.provider}/${model?.id}.`,
  ].join("\n");
}

/** Resolves at the first signal. A second one ends the process at once, which loses nothing either. */
async function stopSignal(): Promise<string> {
  const listening = new AbortController();
  const signals = ["SIGINT", "SIGTERM"].map((name) => once(process, name, listening).then(() => name));
  return Promise.race(signals).finally(() => listening.abort());
}

export async function gateway(options: StateOptions & { port?: number }): Promise<void> {
  const stopped = stopSignal();
  const service = await Promise.race([Service.start({ source: sourceOf(options), port: options.port }), stopped]);
  // Start-up can be long, as with an import. Whatever it has not finished, the next one takes up.
  if (typeof service === "string") return;
  print(welcome(service));
  releaseStartUpMemory(service.log);
  service.log.info(`stopping on ${await stopped}`);
  await service.stop();
}
