import { describe, expect, it } from "vitest";
import { ModelError } from "../../src/index.ts";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";

const config = { channels: { test: OPEN }, session: { dmScope: "per-channel-peer" } };

async function start() {
  const home = createHome();
  const gateway = await home.start({ config });
  const run = (options) => home.settled(gateway.startTurn(options).then((turn) => turn.result()));
  return { home, gateway, run };
}

describe("startTurn", () => {
  it("answers the caller alone, in the main session or a named one", async () => {
    const { home, gateway, run } = await start();
    home.model.queue("**Done**");
    expect(await run({ text: "/new" })).toMatchObject({
      fate: "answered",
      reply: "**Done**",
      sessionKey: "agent:main:main",
    });
    const job = { sessionKey: "agent:main:job:7" };
    expect(await run({ text: "report", ...job })).toMatchObject({ reply: "re: report", ...job });
    expect([home.channel.texts(), home.model.requests[1].messages.length]).toEqual([[], 1]);
    expect(await gateway.sessions.transcript({ key: "agent:main:main" })).toHaveLength(2);
  });

  it("answers in a chat, whose session then knows of it", async () => {
    const { home, run } = await start();
    const result = await run({ text: "remind them", channel: "test", to: "5" });
    expect(result).toMatchObject({ reply: "re: remind them", sessionKey: "agent:main:test:direct:5" });
    await run({ text: "from elsewhere", sessionKey: "agent:main:job", channel: "test", to: "5" });
    await home.ask("thanks", { from: "5" });
    expect(home.channel.texts("5").slice(0, 2)).toEqual(["re: remind them", "re: from elsewhere"]);
    expect(JSON.stringify(home.model.requests.at(-1).messages)).toMatch(/re: remind them.*re: from elsewhere/);
  });

  it("resolves with a bad fate too, and takes no notice for a reply", async () => {
    const { home, run } = await start();
    home.model.queue(() => Promise.reject(new ModelError("auth", "no key")));
    expect(await run({ text: "hello" })).toMatchObject({ fate: "failed", reply: "", key: "models.providers" });
  });

  it("holds the answer for review if its chat could be a reviewed room", async () => {
    const home = createHome();
    const channels = { test: { ...OPEN, groups: { room: { reviewReplies: true } } } };
    const gateway = await home.start({ config: { ...config, channels } });
    await home.settled(gateway.startTurn({ text: "hello", channel: "test", to: "room" }));
    await home.clock.advance(1000);
    expect([home.model.requests.length, home.channel.texts("room")]).toEqual([1, []]);
  });

  it("runs once for a key, across a restart and hours later, and refuses the key for another text", async () => {
    const { home, gateway } = await start();
    const request = { text: "hello", idempotencyKey: "k" };
    home.model.hold();
    const first = await home.settled(gateway.startTurn(request));
    const waiting = first.result().catch(({ message }) => message);
    await home.stop();
    expect(await waiting).toContain("The gateway stopped before the turn had its fate");
    const next = await home.start({ config });
    await home.clock.advance(3 * 3_600_000);
    const again = await home.settled(next.startTurn(request));
    expect([first.isDuplicate, again.isDuplicate, again.id]).toEqual([false, true, first.id]);
    expect([(await again.result()).reply, home.model.requests.length]).toEqual(["re: hello", 2]);
    await expect(home.settled(next.startTurn({ ...request, text: "bye" }))).rejects.toThrow("idempotencyKey");
  });

  it("goes on when the wait for it is aborted", async () => {
    const { home, gateway } = await start();
    const [hold, controller] = [home.model.hold(), new AbortController()];
    const turn = await home.settled(gateway.startTurn({ text: "hello" }));
    const waiting = turn.result({ signal: controller.signal });
    controller.abort(new Error("enough"));
    await expect(waiting).rejects.toThrow("enough");
    hold.release("late");
    expect((await home.settled(turn.result())).reply).toBe("late");
  });

  it("names the field that is wrong, and starts nothing", async () => {
    const { home, gateway, run } = await start();
    for (const [options, problem] of [
      [undefined, "startTurn: text: "],
      ["hello", "startTurn: its argument: "],
      [{ text: " " }, "text: expected some text"],
      [{ text: "a", session: "x" }, 'Unrecognized key: "session"'],
      [{ text: "a", sessionKey: "job" }, "sessionKey: expected agent:<id>:<name>"],
      [{ text: "a", sessionKey: "agent:nobody:job" }, "where <id> is main"],
      [{ text: "a", agentId: "nobody" }, 'There is no agent "nobody"'],
      [{ text: "a", threadId: "1" }, "to: "],
      [{ text: "a", channel: "fax", to: "1" }, '"fax"'],
    ])
      await expect(run(options)).rejects.toThrow(problem);
    expect([home.model.requests, await gateway.sessions.list()]).toEqual([[], []]);
  });
});
