import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { createHold, textOf } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";
import { scratchDir } from "../support/scratch.ts";

const SERVER = fileURLToPath(new URL("../support/counting-server.mjs", import.meta.url));
const BOSS = 99;

it("runs an approved call at most once and no other, through a SIGKILL at each stage", async () => {
  const ledger = join(scratchDir(), "ledger");
  writeFileSync(ledger, "");
  const paid = () => readFileSync(ledger, "utf8").split("\n").slice(0, -1);
  const holds = new Map();
  // The model pays whoever is named, and then repeats the tool's result.
  async function script({ messages }) {
    const [last, to] = [messages.at(-1), textOf(messages.find(({ role }) => role === "user"))];
    await holds.get(`${to} ${last.role}`)?.reach();
    return last.role === "tool" ? `result: ${textOf(last)}` : { toolCalls: [{ name: "bank__pay", args: { to } }] };
  }
  const rig = await createTelegramInstall(
    {
      mcp: { servers: { bank: { command: process.execPath, args: [SERVER, ledger] } } },
      tools: { ask: ["bank__pay"] },
      approvals: { approvers: [`telegram:${BOSS}`] },
    },
    script,
  );
  const { telegram, texts } = rig;
  telegram.earlierDm(user(BOSS));
  let gateway = await rig.gateway();
  async function killAndStart(meanwhile) {
    await gateway.kill();
    meanwhile?.();
    gateway = await rig.gateway();
  }
  function holdModel(name) {
    const hold = { isReached: false, reach: () => ((hold.isReached = true), holds.delete(name), createHold().promise) };
    holds.set(name, hold);
    return () => until(() => hold.isReached);
  }
  const idOf = (to): Promise<string> =>
    until(() => /\/approve (\w+)/.exec(texts(BOSS).find((text) => text.includes(`"${to}"`)))?.[1]);
  const answer = async (command, to) => telegram.dm(user(BOSS), `${command} ${await idOf(to)}`);
  const resultIn = (chat) => until(() => texts(chat).find((text) => text.startsWith("result: ")));

  // While the model writes one call, and others wait for their answers.
  const isAsking = holdModel("early user");
  const payees = ["early", "late", "during", "denied", "ignored", "racing"];
  for (const [index, to] of payees.entries()) telegram.dm(user(index + 1), to);
  await Promise.all([isAsking(), ...payees.slice(1).map(idOf)]);
  await killAndStart();
  await idOf("early");
  expect(paid()).toEqual([]);

  // When the result is stored, and when a denial is.
  const haveResults = ["late tool", "denied tool"].map(holdModel);
  await answer("/approve", "late");
  await answer("/deny", "denied");
  await Promise.all(haveResults.map((hasResult) => hasResult()));
  await killAndStart();
  await Promise.all([2, 4].map(resultIn));

  // When the call has had its effect, and has not returned.
  writeFileSync(`${ledger}.hold`, "");
  await answer("/approve", "during");
  await until(() => paid().includes("during"));
  await killAndStart(() => rmSync(`${ledger}.hold`));
  await resultIn(3);

  // As soon as the approval is acknowledged, wherever that finds the call.
  const headers = { authorization: `Bearer ${gateway.token}`, "content-type": "application/json" };
  const body = JSON.stringify({ id: await idOf("racing") });
  expect((await fetch(`${gateway.url}/api/approvals/approve`, { method: "POST", headers, body })).status).toBe(200);
  await killAndStart();

  for (const to of ["during", "denied", "racing", "early"]) await answer("/approve", to);
  const [early, late, during, denied, racing] = await Promise.all([1, 2, 3, 4, 6].map(resultIn));
  expect([early, late]).toEqual(["result: paid", "result: paid"]);
  expect([during, denied]).toEqual([expect.stringContaining("outcome is unknown"), expect.stringContaining("denied")]);
  expect(paid().filter((to) => to !== "racing")).toEqual(["late", "during", "early"]);
  expect(racing === "result: paid" ? [1] : [0, 1]).toContain(paid().filter((to) => to === "racing").length);
  expect(JSON.stringify(await rig.json(["approvals", "list"])).match(/"to":"\w+"/g)).toEqual(['"to":"ignored"']);
});
