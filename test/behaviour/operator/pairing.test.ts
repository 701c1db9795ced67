import { expect, it } from "vitest";
import { approvePairing, rejectPairing, revokePairing } from "../../../src/operator/pairing.ts";
import { startGateway } from "../../support/harness.ts";

const HOUR = 3_600_000;
const channel = "test";

async function start(settings = {}) {
  const h = await startGateway({ channels: { test: settings } });
  const ask = async (from, accountId = "default") => {
    await h.dm("hi", { from, accountId });
    return /approve test (\w+)/.exec(h.channel.texts().at(-1))[1];
  };
  const approve = async (...who) => approvePairing(h.gateway.operator, { channel, code: await ask(...who) });
  const revoke = (senderId, accountId) => revokePairing(h.gateway.operator, { channel, senderId, accountId });
  return { h, ask, approve, revoke };
}

it("a rejected stranger hears nothing for a day, over a restart too, and holds none of the three places", async () => {
  const { h, ask } = await start();
  await rejectPairing(h.gateway.operator, { channel, code: await ask("1") });
  for (const from of ["2", "3", "4"]) await ask(from);
  expect(h.channel.sent.map(({ to }) => to)).toEqual(["1", "2", "3", "4"]);

  await h.advance(2 * HOUR);
  await h.restart();
  expect(h.verdict(await h.dm("please"))).toMatchObject({ fate: "refused", reason: expect.stringMatching(/rejected/) });
  expect(h.channel.texts("1")).toHaveLength(1);
  await h.restart({ meanwhile: () => h.advance(22 * HOUR) });
  await h.dm("please");
  expect(h.channel.texts("1")).toHaveLength(2);
});

it("revoking the owner that pairing made ends their rights in rooms, and promotes nobody", async () => {
  const { h, approve, revoke } = await start({ groupPolicy: "open" });
  const command = async () => h.fate(await h.inRoom("/status", { mention: true }));
  for (const from of ["1", "2"]) await approve(from);
  expect(await command()).toBe("answered");

  expect(await revoke("1")).toMatchObject({ wasOwner: true, lacksOwner: true });
  expect([await command(), h.fate(await h.dm("hi")), h.gateway.stores.shared.pairing.owners()]).toEqual([
    "refused",
    "refused",
    [],
  ]);
  expect(h.channel.texts("1").at(-1)).toContain("Pairing code");
  expect(await approve("3")).toMatchObject({ owner: true });
  expect(await revoke("2")).toMatchObject({ wasOwner: false, lacksOwner: false });
});

it("an owner stays one until their last approval on the channel is revoked", async () => {
  const { approve, revoke } = await start({ accounts: { a: {}, b: {}, c: {} } });
  for (const accountId of ["a", "b", "c"]) await approve("1", accountId);
  expect(await revoke("1", "a")).toMatchObject({ accountIds: ["a"], wasOwner: false });
  const { accountIds, wasOwner } = await revoke("1");
  expect([accountIds.toSorted(), wasOwner]).toEqual([["b", "c"], true]);
});

it("a revocation says so if the config still lets them in", async () => {
  const { h, approve, revoke } = await start();
  await approve("1");
  await h.reload({ channels: { test: { allowFrom: ["1"] } } });
  expect((await revoke("1")).warning).toMatch(/can still write.*channels.test.allowFrom/);
});

it.each(["disabled", "allowlist"])(
  "an approval under %s warns, and does not invite them to write",
  async (dmPolicy) => {
    const { h, ask } = await start();
    const code = await ask("1");
    await h.reload({ channels: { test: { dmPolicy, allowFrom: ["2"] } } });
    expect(await approvePairing(h.gateway.operator, { channel, code, notify: true })).toMatchObject({
      warning: expect.stringContaining("still refused"),
      notified: "failed",
    });
    expect(h.channel.texts()).toHaveLength(1);
  },
);
