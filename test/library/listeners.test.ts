import { describe, expect, it } from "vitest";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";

const config = { channels: { test: OPEN } };

describe("a listener", () => {
  it("hears each reply and final fate once, until it is removed", async () => {
    const home = createHome();
    const gateway = await home.start({ config });
    const heard = [];
    const removers = ["reply", "fate"].map((name) => gateway.on(name, (event) => heard.push(event)));
    await home.ask("hello");
    await home.ask("/help");
    await home.settled(gateway.send({ channel: "test", to: "9", text: "**News**" }));
    for (const remove of removers) remove();
    await home.ask("unheard");
    expect(heard).toMatchObject([
      { id: "main/send/1", inReplyTo: "main/1", text: "re: hello", address: { to: "1" }, isNotice: false },
      { id: "main/1", fate: "answered", text: "hello", sender: { id: "1" } },
      { inReplyTo: "main/2", isNotice: true, platformId: "s2" },
      { id: "main/2", fate: "answered" },
      { text: "News", sessionKey: undefined, inReplyTo: undefined },
    ]);
  });

  it("hears of a refusal, and of no reply that was not delivered", async () => {
    const home = createHome();
    const gateway = await home.start({ config: { channels: { test: { dmPolicy: "allowlist", allowFrom: ["1"] } } } });
    const heard = [];
    for (const name of ["reply", "fate"]) gateway.on(name, (event) => heard.push(event));
    home.channel.intercept = () => new Promise(() => {});
    await home.ask("hello");
    await home.ask("let me in", { from: "2" });
    expect(heard).toMatchObject([{ fate: "refused", key: expect.stringContaining("channels.test") }]);
  });

  it.each([
    ["throws", () => JSON.parse("{"), 1],
    ["rejects", () => Promise.reject(new Error("no")), 1],
    ["hangs", () => new Promise(() => {}), 0],
    ["changes its event", (event) => void (event.peer.id = event.text = "changed"), 0],
  ])("that %s hurts neither the gateway nor the next one", async (_, listener, errors) => {
    const home = createHome();
    const gateway = await home.start({ config, on: { fate: listener } });
    const heard = [];
    gateway.on("fate", ({ text, peer }) => heard.push([text, peer.id]));
    expect(await home.ask("hello")).toEqual(["re: hello"]);
    expect(heard).toEqual([["hello", "1"]]);
    expect(home.logged('a listener for "fate" failed')).toHaveLength(errors);
  });

  it("that is given at the start hears the work that is taken up", async () => {
    const home = createHome();
    await home.start({ config });
    home.model.hold();
    await home.ask("hello");
    await home.stop();
    const fates = [];
    await home.start({ config, on: { fate: ({ fate }) => fates.push(fate) } });
    expect(fates).toEqual(["answered"]);
  });

  it("needs an event that exists and a function", async () => {
    const home = createHome();
    await expect(home.start({ on: { fates() {} } })).rejects.toThrow('on: Unrecognized key: "fates"');
    const gateway = await home.start({ config });
    expect(() => gateway.on("toString", () => {})).toThrow("The events are fate, reply, approval, draft, takeover.");
    expect(() => gateway.on("fate")).toThrow("listener: expected a function");
  });
});
