import { expect, it } from "vitest";
import { ModelError } from "../../src/agent/models/model.ts";
import { unansweredPage } from "../../src/operator/unanswered.ts";
import { deploy, eventually } from "./deployment.ts";

/** How strangers are let in and kept out, on either host. `blocksFor` is as in `describeBehaviour`. */
export function describePairing(blocksFor) {
  const start = async () => deploy(await blocksFor(), { channels: { test: { dmPolicy: "pairing" } } });

  it("lets a stranger in once the pairing code is approved", async () => {
    const d = await start();
    const knock = await d.dm("hello");
    await eventually(() => expect(d.channel.texts()).toHaveLength(1));
    const [, code] = /approve test (\w+)/.exec(d.channel.texts()[0]);
    await d.operate("pairing/approve", { channel: "test", code });
    for (const { stores } of d.running())
      await eventually(() => expect(stores.shared.pairing.approved("test", "default")).toEqual(["1"]));
    const again = await d.dm("again");
    await eventually(() => expect(d.fates(knock, again)).toEqual(["refused", "answered"]));
  });

  it("retries a stranger's message once they are approved, dismisses a failure, and revokes and rejects", async () => {
    const d = await start();
    const code = () => /approve test (\w+)/.exec(d.channel.texts().at(-1))[1];
    const onEach = (read, value) =>
      eventually(() => d.running().forEach(({ stores }) => expect(read(stores.shared.pairing)).toEqual(value)));
    const listed = async (fate, gateway = d.running()[0]) =>
      (await gateway.host.reader.read("all", () => unansweredPage(gateway.operator, { fate, limit: 9 }, Date.now())))
        .messages;

    await d.dm("hello");
    await eventually(() => expect(d.channel.texts()).toHaveLength(1));
    await d.operate("pairing/approve", { channel: "test", code: code() });
    await onEach((pairing) => pairing.senders("test").length, 1);
    d.model.queue(() => Promise.reject(new ModelError("auth", "no key")));
    await d.operate("failed/retry", { id: (await listed("refused"))[0].id });
    // The gateway that holds the session lists the failure before the cluster has stored it.
    for (const gateway of d.running())
      await eventually(async () => expect(await listed("waiting", gateway)).toMatchObject([{ text: "hello" }]));
    expect(await d.operate("failed/dismiss", { all: true })).toEqual({ dismissed: 1 });
    expect(await listed()).toMatchObject([{ fate: "failed", waits: false }]);

    await d.operate("pairing/revoke", { channel: "test", senderId: "1" });
    await onEach((pairing) => [pairing.senders("test"), pairing.owners()], [[], []]);
    await d.dm("again");
    await d.operate("pairing/reject", { channel: "test", code: await eventually(code) });
    await onEach((pairing) => pairing.requests("test", Date.now()).map(({ rejectedAt }) => rejectedAt > 0), [true]);
  });
}
