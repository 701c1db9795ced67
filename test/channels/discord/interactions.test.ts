import { describe, expect, it } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { ANA, GENERAL, GUILD, RAJ, RANDOM, STAFF_ROLE, THREAD } from "../../support/peers/discord.ts";
import { createHold } from "../../support/scripted-model.ts";
import { connected, itKeepsToPublishedTypes, openAccount, plain, setUp, signal, SOON, start } from "./harness.ts";

const HELP = { name: "help", description: "List the commands" };
const STEER = { name: "steer", description: "Add to the run" };
const commands = [HELP, STEER];
const IN_THREAD = { peer: { kind: "channel", id: GENERAL }, threadId: THREAD, guildId: GUILD };

const privately = (words) => ({ type: 4, data: { content: expect.stringContaining(words), flags: 64 } });
const responseTo = (entry) => expect.poll(() => entry.response, SOON);

async function offer({ api, adapter }, count = 2) {
  const buttons = Array.from({ length: count }, (_, index) => ({ label: `Choice ${index}`, value: `v${index}` }));
  const request = { to: `channel:${GENERAL}`, threadId: THREAD, signal };
  const sent = await adapter.send({ ...request, content: plain("Which?"), buttons, idempotencyKey: "key" });
  return { message: api.sent[0].message, request: { ...request, ...sent } };
}

describe("Discord's buttons", () => {
  it("go out in rows, as many as the traits claim, and come off without the text", async () => {
    const account = await start();
    const { message, request } = await offer(account, discord.traits.buttons.most - 1);
    expect(message.components.map(({ components }) => components.length)).toEqual([5, 5, 5, 5, 4]);
    await account.adapter.removeButtons(request);
    expect(account.api.messages.get(message.id)).toMatchObject({ content: "Which?", components: [] });
  });

  it("hand over a press with Discord's label, and acknowledge it once it is stored", async () => {
    const whileStoring = [];
    const account = await start({}, { beforeStore: () => note() });
    const { api, link } = account;
    const note = async () => {
      await account.adapter.identify(signal);
      whileStoring.push(api.interactions[0].response);
    };
    const { message } = await offer(account);
    const press = api.press(message, ANA, "v1", { roles: [STAFF_ROLE] });
    expect(await link.next()).toMatchObject({
      ...IN_THREAD,
      type: "button",
      id: press.interaction.id,
      messageId: message.id,
      sender: { id: ANA.id, roles: [STAFF_ROLE] },
      value: "v1",
      label: "Choice 1",
      ReplyToBody: "Which?",
    });
    await responseTo(press).toEqual({ type: 6 });
    expect(whileStoring).toEqual([undefined]);
  });
});

describe("a slash command", () => {
  it("is a message from the menu, and only its sender sees the note", async () => {
    const { api, link } = await start({ commands });
    const chosen = api.command(THREAD, ANA, "steer", { options: { text: `see <#${RANDOM}>` }, roles: [STAFF_ROLE] });
    const message = await link.next();
    expect(message).toEqual({
      ...IN_THREAD,
      channel: "discord",
      accountId: "default",
      id: chosen.interaction.id,
      to: `channel:${GENERAL}`,
      roomName: "plans",
      sender: { id: ANA.id, name: "Ana", username: "ana", roles: [STAFF_ROLE] },
      sentAt: expect.closeTo(Date.now(), -5),
      Body: `/steer see #random (channel:${RANDOM})`,
      isFromMenu: true,
      mentions: { bot: true },
    });
    await responseTo(chosen).toEqual(privately("the answer follows"));
  });

  it.each([
    ["may not send there", GENERAL, { app_permissions: "1024" }],
    ["may not send in threads", THREAD, { app_permissions: "3072" }],
    ["is not in that server", GENERAL, { authorizing_integration_owners: { 1: ANA.id } }],
    ["is not in that direct chat", undefined, { context: 2 }],
  ])("is refused, and says so, where the bot %s", async (_, channelId, fields) => {
    const { api, link } = await start({ commands });
    const chosen = api.command(channelId ?? api.directChat(RAJ.id).id, ANA, "help", fields);
    expect((await link.next()).refusal).toContain("may not view");
    await responseTo(chosen).toEqual(privately("was not run"));
  });

  it("whose response fails is warned of without its token, unless it was responded to before", async () => {
    const { api, link, warnings } = await start({ commands });
    api.fail(/callback$/, { status: 400, body: { code: 40_060, message: "Already acknowledged" } });
    api.fail(/callback$/, { status: 404, body: { code: 10_062, message: "Unknown interaction" } });
    for (const name of ["help", "steer"]) {
      api.command(GENERAL, ANA, name);
      expect((await link.next()).Body).toBe(`/${name}`);
    }
    await expect.poll(() => warnings, SOON).toEqual([expect.stringContaining("Unknown interaction")]);
    expect(warnings[0]).not.toContain("interaction-token");
  });
});

it("every interaction gets a response in time behind a stalled disk, and what is not the gateway's goes no further", async () => {
  const disk = createHold();
  const account = await start({ commands }, { beforeStore: () => disk.promise });
  const { api, link } = account;
  const { message } = await offer(account);
  api.write(GENERAL, ANA, "first");
  const entries = [
    api.command(GENERAL, ANA, "whoami"),
    api.press(message, ANA, "not one of its buttons"),
    api.press({ ...message, author: RAJ }, ANA, "v0"),
    api.press(message, ANA, "v0"),
    api.command(GENERAL, ANA, "help"),
  ];
  const unknown = privately("does not offer");
  await expect
    .poll(() => entries.map(({ response }) => response), SOON)
    .toEqual([unknown, unknown, unknown, { type: 6 }, privately("the answer follows")]);
  disk.release();
  await expect
    .poll(() => link.received.map(({ Body, value }) => Body ?? value), SOON)
    .toEqual(["first", "v0", "/help"]);
  expect(api.calls.filter(({ line }) => line.endsWith("/callback"))).toHaveLength(5);
});

describe("Discord's menu of commands", () => {
  /** Connects an account with this menu, and gives the methods of its writes once it has been through all of it. */
  async function register(api, menu) {
    const { adapter } = await openAccount(discord, api.settings, {}, menu);
    const before = api.calls.length;
    const done = createHold();
    const link = await connected({ listen: (given) => adapter.listen({ ...given, clearWarning: done.release }) });
    await done.promise;
    await link.stop().catch(() => {});
    const methods = api.calls.slice(before).map(({ line }) => line.split(" ")[0]);
    return { writes: methods.filter((method) => method !== "GET"), warnings: [...link.warnings.values()] };
  }

  it("gets only what has changed, and keeps what others registered", async () => {
    const { api } = await start();
    const others = structuredClone([
      api.addCommand({ name: "deploy", description: "Ship it" }),
      api.addCommand({ name: "status", description: "Of the servers" }),
      api.addCommand({ type: 3, name: "help", description: "" }),
    ]);
    const status = { name: "status", description: "Show the model" };
    expect((await register(api, [HELP, STEER, status])).writes).toEqual(["POST", "POST"]);
    expect(api.commands.slice(3)).toMatchObject(
      commands.map((one) => ({ ...one, options: [{ type: 3, name: "text" }] })),
    );
    expect(api.commands[3].options[0].required).toBeFalsy();
    expect((await register(api, [HELP, STEER, status])).writes).toEqual([]);
    expect((await register(api, [{ ...HELP, description: "Reworded" }])).writes).toEqual(["DELETE", "PATCH"]);
    expect(api.commands.slice(3)).toMatchObject([{ name: "help", description: "Reworded" }]);
    expect((await register(api, [])).writes).toEqual(["DELETE"]);
    expect(api.commands).toEqual(others);
  });

  it("is completed after a short rate limit, without a warning", async () => {
    const { api } = await setUp();
    api.fail(/^POST .*commands$/, { status: 429, headers: { "retry-after": "0.01" } });
    expect((await register(api, commands)).warnings).toEqual([]);
    expect(api.commands).toMatchObject(commands);
  });

  it.each([
    [
      "Maximum number",
      (api) => api.fail(/^POST .*commands$/, { status: 400, body: { code: 30_032, message: "Maximum number" } }),
    ],
    ["Clear Interactions Endpoint URL", (api) => (api.application.interactions_endpoint_url = "https://example.org")],
  ])("warns with %j, and messages still arrive", async (words, spoil) => {
    const { api, adapter } = await setUp({ commands });
    spoil(api);
    const link = await connected(adapter);
    await expect.poll(() => [...link.warnings.values()], SOON).toEqual([expect.stringContaining(words)]);
    api.dm(ANA, "/help");
    expect((await link.next()).Body).toBe("/help");
  });
});

itKeepsToPublishedTypes();
