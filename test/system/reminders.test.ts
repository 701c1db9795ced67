import { expect, it } from "vitest";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { residue } from "../support/residue.ts";

const ada = user(5550001, "Adalind");

function script(body) {
  const [, at] = /^in (\w+)$/.exec(newText(body)) ?? [];
  if (at) return { toolCalls: [{ name: "cron", args: { action: "add", at, message: "Feed the zebrafish." } }] };
  return newText(body).includes("fallen due") ? "Feeding time." : newText(body);
}

it("a reminder outlives a kill, and goes with its sender", async () => {
  const settings = { allowFrom: [ada.id], streaming: { mode: "off" } };
  const { telegram, texts, ...install } = await createTelegramInstall({ telegram: settings }, script);
  const gateway = await install.gateway();
  for (const [index, wait] of ["9h", "2s"].entries()) {
    telegram.dm(ada, `in ${wait}`);
    await until(() => texts(ada.id).length > index);
  }
  expect(texts(ada.id)[0]).toMatch(/^The reminder \w+ is set\. Its first run: \w+day .*, once\.$/);
  await gateway.kill();
  await install.gateway();
  await until(() => texts(ada.id).includes("Feeding time."));

  const { stdout } = await install.run(["forget", "--channel", "telegram", "--sender", "5550001", "--yes"]);
  expect(stdout).toContain("That includes 1 reminder.");
  expect(residue(install.stateDir, ["zebrafish", "Adalind", "5550001"])).toEqual([]);
});
