import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);

it("answers each of thirty people who wrote to the main session while the gateway was down", async () => {
  const rig = await createTelegramInstall({ session: {} });
  for (const id of range(30)) rig.telegram.dm(user(id), "hello");
  await rig.gateway();
  await until(() => rig.telegram.sent.length === 30);
  expect(range(30).map(rig.texts)).toEqual(range(30).map(() => ["pong"]));
});

it("tells people and the operator of a provider that asks for an hour's pause", async () => {
  const rig = await createTelegramInstall({}, () => ({ status: 429, retryAfter: 3600 }));
  const gateway = await rig.gateway();
  for (const id of range(2)) rig.telegram.dm(user(id), "hello");
  await until(() => rig.telegram.sent.length === 2);
  expect(rig.texts(1)).toEqual([expect.stringContaining("will be late")]);

  expect(await rig.json(["status"])).toMatchObject({
    state: "degraded",
    busySessions: { suspended: 2 },
    outages: [{ model: "fake/echo", failure: "rate_limit", waiting: 2 }],
  });
  expect(await rig.run(["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fake\/echo: rate_limit since .* 2 waiting/),
  });
  const metrics = await fetch(`${gateway.url}/metrics`, { headers: { authorization: `Bearer ${gateway.token}` } });
  expect(await metrics.text()).toMatch(
    /chartroom_model_failing{model="fake\/echo",failure="rate_limit"} 1[^]*chartroom_model_waiting{model="fake\/echo"} 2/,
  );
  expect(gateway.stderr).toContain("fake/echo is not answering");
});

it("sets aside a turn whose tool runs the process out of memory, and answers the one beside it", async () => {
  const rig = await createTelegramInstall({ plugins: { modules: ["./hog.mjs"] } }, async (body) => {
    if (newText(body) !== "slow") return { toolCalls: [{ name: "hog" }] };
    // Longer than the tool takes to fill the heap.
    return sleep(4000, "pong");
  });
  const execute = "execute() { for (const kept = []; ; ) kept.push(new Array(1e6).fill(0.5)); }";
  const tool = `{ name: "hog", description: "Hogs.", inputSchema: { type: "object" }, ${execute} }`;
  writeFileSync(join(rig.home, "hog.mjs"), `export default () => ({ tools: [${tool}] });`);
  rig.wrapper.push("sh", "-c", 'ulimit -c 0; NODE_OPTIONS=--max-old-space-size=128 exec "$@"', "sh");
  rig.telegram.dm(user(1), "poison");
  rig.telegram.dm(user(2), "slow");

  for (const _ of range(7)) {
    const gateway = rig.launch(["gateway", "--port", "0"]);
    await gateway.ended;
    expect(gateway.stderr).toContain("heap out of memory");
  }
  await rig.gateway();
  await until(() => rig.texts(1).length > 0 && rig.texts(2).length > 0);
  expect([rig.texts(1), rig.texts(2)]).toEqual([[expect.stringContaining("gave up")], ["pong"]]);
  expect(await rig.json(["failed", "list"])).toMatchObject([{ kind: "set_aside", text: "poison" }]);
});
