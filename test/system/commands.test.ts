import { describe, expect, it } from "vitest";
import { textOf } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createInstall, createTelegramInstall, until } from "../support/process.ts";

const ana = user(7, "Ana");
const KEY = "agent:main:telegram:direct:7";

describe("route", () => {
  const config = {
    agents: { entries: { a: {}, b: {}, c: {} } },
    bindings: [
      { agentId: "a", match: { channel: "discord", accountId: "*" } },
      { agentId: "b", match: { channel: "discord", guildId: "G", roles: ["mod"] } },
      { agentId: "c", match: { channel: "discord", guildId: "G", peer: { kind: "channel", id: "7" } } },
    ],
  };
  const inGuild = ["route", "--channel", "discord", "--guild", "G"];

  it("gives the agent, the session and the winning binding, with no gateway running", async () => {
    const install = createInstall(config);
    expect(await install.json([...inGuild, "--peer", "channel:7", "--thread", "91"])).toMatchObject({
      agentId: "c",
      sessionKey: "agent:c:discord:channel:7:thread:91",
      tier: "parent",
      binding: 2,
    });
    expect(await install.json([...inGuild, "--peer", "channel:8", "--roles", "x,mod"])).toMatchObject({
      agentId: "b",
      tier: "roles",
    });
  });

  it("says why a binding without an account missed a message on another", async () => {
    const { stdout } = await createInstall(config).run([...inGuild, "--peer", "channel:7", "--account", "alt"]);
    expect(stdout).toMatch(/Agent +a\n[^]*Near misses[^]*bindings\[2\] \(c\):.*accountId/);
  });

  it("explains a peer that it cannot read", async () => {
    const { code, stderr } = await createInstall(config).run([...inGuild, "--peer", "7"]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("KIND:ID") });
  });
});

describe.each(["running", "stopped"])("with the gateway %s", (mode) => {
  /** Runs `commands` in that mode, and leaves a gateway running. */
  async function operate(install, gateway, commands) {
    if (mode === "stopped") await gateway.kill("SIGTERM");
    await commands();
    if (mode === "stopped") await install.gateway();
  }

  it("pairing lets a stranger in and makes the first one an owner", async () => {
    const { telegram, model, texts, ...install } = await createTelegramInstall({ telegram: {} });
    const gateway = await install.gateway();
    telegram.dm(ana, "hello");
    const [, code] = /pairing approve telegram (\w{8})/.exec(await until(() => texts(7)[0]));

    await operate(install, gateway, async () => {
      expect(await install.json(["pairing", "list", "telegram"])).toMatchObject([
        { code, senderId: "7", senderName: "Ana" },
      ]);
      expect(await install.run(["pairing", "approve", "telegram", "WRONG"])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('"WRONG"'),
      });
      expect(await install.json(["pairing", "approve", "telegram", code.toLowerCase(), "--notify"])).toMatchObject({
        senderId: "7",
        owner: true,
      });
      expect(await install.json(["pairing", "list", "telegram"])).toEqual([]);
    });
    telegram.dm(ana, "ping");
    await until(() => texts(7).length === 3);
    expect(texts(7).slice(1)).toEqual([expect.stringContaining("approved"), "pong"]);
    expect(model.requests).toHaveLength(1);
  });

  it("send goes through the outbox, and sessions can be listed, shown, reset and exported", async () => {
    const { telegram, model, texts, ...install } = await createTelegramInstall();
    const gateway = await install.gateway();
    telegram.dm(ana, "my \u001b[2Jsecret");
    await until(() => texts(7).length === 1);

    await operate(install, gateway, async () => {
      const sent = await install.json(["send", "--to", "tg:7", "*dinner*", "at", "8"]);
      expect(sent.status).toBe(mode === "running" ? "sent" : "queued");
      expect(await install.run(["send", "--channel", "slack", "--to", "tg:7", "hi"])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("not slack"),
      });

      expect(await install.json(["sessions", "list"])).toMatchObject([
        { key: KEY, state: "idle", lastRoute: { to: "7" } },
      ]);
      expect((await install.run(["sessions", "show", KEY])).stdout).toMatch(
        /Ana \(telegram\): my \[2Jsecret\n.*agent: pong/,
      );
      expect((await install.run(["sessions", "reset", KEY])).code).toBe(0);
      expect(await install.run(["sessions", "reset", "agent:main:nobody"])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("no session"),
      });

      const [head, ...lines] = (await install.run(["sessions", "export", KEY])).stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      expect([head.session.key, ...lines.map(({ entry }) => entry.role)]).toEqual([
        KEY,
        "user",
        "assistant",
        ...(mode === "running" ? ["marker"] : []),
        "reset",
      ]);
    });
    await until(() => texts(7).length === 2);
    telegram.dm(ana, "anew");
    await until(() => texts(7).length === 3);
    expect(texts(7)).toEqual(["pong", "dinner at 8", "pong"]);
    // A send that was queued reaches the chat after the reset, so the fresh context has it.
    expect(model.requests[1].body.messages.slice(1).map(textOf).join("\n")).toMatch(
      mode === "running" ? /^anew$/ : /^\[Posted in your name.*\n> dinner at 8\s+anew$/,
    );
  });
});

it("send reports a chat that the platform refuses", async () => {
  const install = await createTelegramInstall();
  await install.gateway();
  await until(() => install.telegram.isPolling());
  const { code, stderr } = await install.run(["send", "--channel", "telegram", "--to", "404", "-"], "from a pipe");
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("chat not found") });
});
