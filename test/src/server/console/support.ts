import { startGateway } from "../../../support/harness.ts";
import { servePort } from "../../../support/server.ts";

export const MAIN = "agent:main:main";

/** A gateway on a virtual clock, and a console's connection to it. */
export async function startConsole(config, options) {
  const h = await startGateway(config, options);
  const port = await servePort(h.gateway);
  const client = await port.connect();
  let lastWatchId = 0;

  /** Moves the clock on, and waits until whatever that sent has arrived. */
  async function pass(ms) {
    await h.advance(ms);
    await client.call("agents.list");
  }

  async function watch(view, params) {
    const watchId = ++lastWatchId;
    const { error } = await client.call("console.watch", { view, watchId, params });
    const updates = () => client.events("console.view").filter((update) => update.watchId === watchId);
    /** The view once it has had time to catch up. */
    const current = () => pass(100).then(() => updates().at(-1).data);
    await pass(0);
    return { error, updates, current };
  }

  return { h, port, client, pass, watch };
}
