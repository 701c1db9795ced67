import { expect, it } from "vitest";
import { createHold, failing } from "../support/scripted-model.ts";
import { SECRET, servePort } from "../support/server.ts";
import { deploy, eventually } from "./deployment.ts";

/** The webhooks that start turns, on either host. Each gateway has only what it fetches itself. */
export function describeTurnWebhooks(blocksFor) {
  it("takes a keyed call and a keyed send once, whichever gateways get them, and says how each turn ended", async () => {
    const config = { hooks: { enabled: true, token: "for-webhooks" }, commands: { ownerAllowFrom: ["test:boss"] } };
    const d = await deploy(await blocksFor(), config, { unread: true });
    const serve = () => Promise.all(d.running().map((gateway) => servePort(gateway)));
    let ports = await serve();
    /** Makes a request twice at each gateway, all at once, and returns the one answer that they all get. */
    async function everywhere(path, body) {
      const headers = { authorization: `Bearer ${path === "/api/send" ? SECRET : "for-webhooks"}` };
      const answers = await Promise.all([...ports, ...ports].map((port) => port.request(path, { headers, body })));
      expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
      return { code: answers[0].status, ...answers[0].json() };
    }
    const calls = [
      ["/hooks/agent", { message: "built", idempotencyKey: "a", waitForCompletion: true }],
      ["/hooks/wake", { text: "tested", idempotencyKey: "a" }],
      ["/api/send", { text: "shipped", channel: "test", to: "9", idempotencyKey: "a" }],
    ];
    const hold = createHold();
    d.model.script = () => hold.promise;
    const answering = Promise.all(calls.map(([path, body]) => everywhere(path, body)));
    await eventually(() => expect(d.model.requests).toHaveLength(2));
    hold.release("done");
    const first = await answering;
    expect(first).toMatchObject([{ completion: { delivered: true } }, { code: 200 }, { status: "sent" }]);
    const wake = async ({ host, stores }) =>
      host.reader.read(["agent:main:main"], () => stores.agent("main").messages.pending("agent:main:main"));
    await eventually(async () => expect(await Promise.all(d.running().map(wake))).toEqual(ports.map(() => [])));

    await d.restart();
    ports = await serve();
    expect(await Promise.all(calls.map(([path, body]) => everywhere(path, body)))).toEqual(first);
    for (const [path, body] of calls)
      expect((await everywhere(path, { ...body, message: "other", text: "other" })).code).toBe(422);
    expect([d.channel.texts("boss"), d.channel.texts("9")]).toEqual([["done", "done"], ["shipped"]]);

    d.model.script = failing("auth");
    const { runId, completion } = await everywhere("/hooks/agent", { ...calls[0][1], idempotencyKey: "b" });
    expect(completion.status).toBe("error");
    await eventually(() => expect(d.channel.texts("boss").slice(2)).toEqual([expect.stringContaining(runId)]));
  });
}
