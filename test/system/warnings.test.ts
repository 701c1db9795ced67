import { expect, it } from "vitest";
import { createTelegramInstall } from "../support/process.ts";

it.each([
  ["main", true],
  ["per-channel-peer", false],
])("with two people allowed and dmScope %s, start-up warns that they share a context: %s", async (dmScope, warns) => {
  const install = await createTelegramInstall({ telegram: { allowFrom: ["7", "8"] }, session: { dmScope } });
  const gateway = await install.gateway();
  await gateway.kill("SIGTERM");
  expect(/2 people .* share one context .* session\.dmScope/.test(gateway.stdout + gateway.stderr)).toBe(warns);
});
