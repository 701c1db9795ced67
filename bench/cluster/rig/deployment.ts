import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { configFor } from "../../rig/config.ts";
import { createMember } from "./member.ts";
import { withNetwork } from "./network.ts";
import { withRestate } from "./restate.ts";

/** How long work is given to spread over gateways that have just become ready. */
export const SPREAD_MS = 5000;

/**
 * Gives `body` Restate and gateways that are not yet started, on a rig's Telegram and model. Each gateway names its
 * model after itself, which shows who ran what.
 */
export function withDeployment({ telegram, model }, { gateways, nodes, streams, wiring = "balanced", config }, body) {
  return withRestate({ nodes, streams }, (restate) =>
    withNetwork(restate, { endpoints: gateways, wiring }, async ({ blocks, bytes }) => {
      const dir = mkdtempSync(join(tmpdir(), "chartroom-bench-"));
      const members = blocks.map((cluster, index) => {
        const name = `gateway${index}`;
        const own = configFor(telegram, model, { ...config, cluster, modelId: name });
        return createMember(name, mkdtempSync(join(dir, name)), own);
      });
      const start = () => Promise.all(members.map((member) => member.start().then(member.ready)));
      try {
        return await body({ restate, members, bytes, start, dir });
      } finally {
        await Promise.all(members.map((member) => member.stop("SIGKILL")));
        rmSync(dir, { recursive: true, force: true });
      }
    }),
  );
}
