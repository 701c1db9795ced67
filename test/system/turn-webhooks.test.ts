import { expect, it } from "vitest";
import { createHold } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

it("answers a webhook's call once, through a SIGKILL between the 200 and the reply", async () => {
  const hooks = { enabled: true, token: "a-token-for-webhooks" };
  const rig = await createTelegramInstall({ hooks }, () => createHold().promise);
  rig.telegram.earlierDm(user(9));
  async function call({ url }, more) {
    const headers = { authorization: `Bearer ${hooks.token}`, "idempotency-key": "build-7" };
    const body = JSON.stringify({ message: "The build failed.", channel: "telegram", to: 9, ...more });
    return (await fetch(`${url}/hooks/agent`, { method: "POST", headers, body })).json();
  }
  const first = await rig.gateway();
  const { runId } = await call(first);
  await first.kill();

  rig.model.script = () => "Build 7 is red.";
  const second = await rig.gateway();
  await until(() => rig.texts(9).length > 0);
  expect(await call(second, { waitForCompletion: true })).toMatchObject({ runId, completion: { delivered: true } });
  expect(rig.texts(9)).toEqual(["Build 7 is red."]);
  expect((await rig.run(["why", runId])).stdout).toContain("answered");
});
