import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { abort } from "../../../src/inbound/session-control.ts";
import { startGateway } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";
import { onChannel } from "./support.ts";

const LINES = Array.from({ length: 10 }, (_, index) => `this is line ${index}`);
const SHARED = "agent:main:main";

/** A platform that takes a second for each message, and a reply of ten messages whose third is in flight. */
async function startSending() {
  const h = await startGateway(onChannel({ textChunkLimit: 20 }));
  const platform = { refuses: () => undefined };
  h.channel.intercept = async (call, { content }) => {
    if (call !== "send") return;
    await new Promise((resolve) => h.clock.at(h.clock.now() + 1000, resolve));
    const refusal = platform.refuses(content.text);
    if (refusal) throw refusal;
  };
  h.model.queue(LINES.join("\n"));
  const message = await h.dm("go");
  await h.advance(2500);
  return { h, message, platform };
}

async function nextPrompt(h) {
  await h.dm("and now?");
  return h.model.requests.at(-1).messages.map(textOf).join("\n");
}

describe("a reply whose run has ended", () => {
  it("ends with the message in flight at /stop, and the fate and the model say where", async () => {
    const { h, message } = await startSending();
    const stop = await h.dm("/stop");
    await h.advance(20_000);
    expect(h.channel.texts()).toEqual([...LINES.slice(0, 3), "Stopped."]);
    expect([h.verdict(message), h.fate(stop)]).toMatchObject([
      { fate: "stopped", reason: "the session was told to stop before 7 of the reply's 10 parts had been sent" },
      "answered",
    ]);
    expect(await nextPrompt(h)).toContain('It was withdrawn from "this is line 3" on.');
  });

  it("is answered if its last message was in flight", async () => {
    const { h, message } = await startSending();
    await h.advance(7000);
    await h.dm("/stop");
    await h.advance(20_000);
    expect([h.channel.texts(), h.fate(message)]).toEqual([[...LINES, "Stopped."], "answered"]);
    expect(await nextPrompt(h)).not.toContain("withdrawn");
  });

  it.each([
    ["/stop", "Stopped.", true],
    ["/new", "New session started.", false],
  ])("does not repeat a request that fails after %s", async (command, answer, modelHears) => {
    const { h, message, platform } = await startSending();
    platform.refuses = (text) => text === LINES[2] && new ChannelError("transient", "slow down", 60_000);
    await h.dm(command);
    await h.advance(2000);
    expect([h.channel.texts(), h.fate(message)]).toEqual([[...LINES.slice(0, 2), answer], "stopped"]);
    expect((await nextPrompt(h)).includes("withdrawn")).toBe(modelHears);
  });

  it("stays withdrawn after a restart", async () => {
    const { h, message } = await startSending();
    await h.dm("/stop");
    h.channel.intercept = () => {};
    await h.restart();
    expect([h.channel.texts(), h.fate(message)]).toEqual([[...LINES.slice(0, 2), "Stopped."], "stopped"]);
  });

  it("leaves the answer to one /stop alone at the next", async () => {
    const { h } = await startSending();
    await h.dm("/stop");
    await h.dm("/stop");
    await h.advance(20_000);
    expect(h.channel.texts().slice(3)).toEqual(["Stopped.", "Stopped."]);
  });

  it.each(["/stop", "/new"])("goes on when another chat of the session says %s", async (command) => {
    const { h, message } = await startSending();
    expect(h.stored(await h.dm(command, { from: "2" })).sessionKey).toBe(SHARED);
    await h.advance(20_000);
    expect([h.channel.texts("1"), h.fate(message)]).toEqual([LINES, "answered"]);
  });

  it("is withdrawn by an abort that names its message, and no other reply is", async () => {
    const { h, message } = await startSending();
    const next = await h.dm("more");
    await h.gateway.host.writer.request(SHARED, abort, { messageId: h.stored(message).id });
    await h.advance(20_000);
    expect(h.channel.texts()).toEqual([...LINES.slice(0, 3), "re: more"]);
    expect([h.fate(message), h.fate(next)]).toEqual(["stopped", "answered"]);
  });
});
