import { expect, it, onTestFinished } from "vitest";
import { user } from "../support/fake-telegram.ts";
import { OPEN } from "../support/harness.ts";
import { startIrc } from "../support/peers/irc.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { installWith } from "./channels/install.ts";

const ana = user(7);

it.each(["SIGKILL", "SIGTERM"])("no preview stays in the chat after %s", async (signal) => {
  const slowly = { text: "word ".repeat(1000), chunkChars: 5, chunkDelayMs: 100 };
  const rig = await createTelegramInstall({ telegram: { ...OPEN, streaming: { mode: "partial" } } }, () => slowly);
  const shown = () => rig.telegram.sentTo(ana.id).filter(({ deleted }) => !deleted);
  const gateway = await rig.gateway();
  rig.telegram.dm(ana, "go");
  await until(() => rig.telegram.callsOf("editMessageText").length > 0);
  await gateway.kill(signal);
  expect(shown()).toHaveLength(signal === "SIGKILL" ? 1 : 0);

  rig.model.script = () => "Done";
  await rig.gateway();
  await until(() => rig.telegram.sent[0].deleted && rig.texts(ana.id).includes("Done"));
  expect(shown().map(({ text }) => text)).toEqual(["Done"]);
});

it("/stop ends a reply that is being paced out to IRC", async () => {
  const server = await startIrc();
  onTestFinished(server.close);
  const install = await installWith({ irc: { ...server.settings, ...OPEN, lineIntervalMs: 500 } });
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index}`);
  install.model.script = () => lines.join("\n");
  await install.gateway();
  await until(() => server.nick === "bot");
  server.say("bot", "at length");
  await until(() => server.said.length > 5);

  server.say("bot", "/stop");
  await until(() => server.texts().includes("Stopped."));
  const sent = server.said.length - 1;
  expect(sent).toBeLessThan(lines.length);
  expect(server.texts()).toEqual([...lines.slice(0, sent), "Stopped."]);
  expect((await install.run(["why", "at length"])).stdout).toContain(`before ${40 - sent} of the reply's 40 parts`);
});
