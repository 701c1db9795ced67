import { expect, it } from "vitest";
import { OPERATIONS } from "../../src/operator/operations.ts";
import { eventually } from "../hosts/deployment.ts";
import { askedFor, ASKS, ended, listed, MAIN, shown } from "../hosts/people.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { dm } from "../support/messages.ts";
import { calling, createTool } from "../support/tools.ts";
import { holderOf, useCluster } from "./support/members.ts";
import { createPair, patiently } from "./support/processes.ts";

const { restate, start } = useCluster();
const operate = ({ gateway }, name, input) => OPERATIONS[name].run(gateway.operator, { by: "Mo", ...input });

it("takes an answer, a takeover and a send at a gateway that has never seen the session", async () => {
  const write = createTool("write");
  const d = await start(ASKS, { tools: [write], unread: true });
  const [holder, other] = await holderOf(d, MAIN);
  const receive = ({ gateway }, from, text) => {
    const message = dm(from, text, { channel: "test" });
    return gateway.intake.receive([message], message);
  };
  const sent = (text) => eventually(() => expect(d.channel.texts("1")).toContain(text));

  d.model.queue(calling("write", "write"), "written");
  await receive(holder, "1", "go");
  expect(await operate(other, "approvals/approve", { id: await askedFor(d) })).toMatchObject({ status: "approved" });
  await receive(other, "boss", `/approve ${await askedFor(d, 2)}`);
  await sent("written");
  expect(write.calls).toHaveLength(2);

  d.model.hold();
  await receive(holder, "1", "and now?");
  await eventually(() => expect(d.model.requests).toHaveLength(3));
  await operate(other, "sessions/takeover", { key: MAIN });
  await eventually(() => expect(d.model.requests[2].signal.aborted).toBe(true));
  expect(await operate(other, "sessions/reply", { key: MAIN, text: "Mo here." })).toMatchObject({ status: "sent" });
  await operate(other, "sessions/release", { key: MAIN });
  expect(await operate(other, "send", { channel: "test", to: "1", text: "A reminder." })).toMatchObject({
    status: "sent",
  });

  d.model.queue("noted");
  await receive(holder, "1", "thanks");
  await sent("noted");
  expect(d.channel.texts("1").slice(-3)).toEqual(["Mo here.", "A reminder.", "noted"]);
  expect(shown(d).join("|")).toMatch(/Mo here\..*A reminder\..*thanks$/s);
  expect((await holderOf(d, MAIN))[0]).toBe(holder);
});

it("finds the session of a chat that only another gateway has heard from, to take it over", async () => {
  const d = await start({}, { unread: true });
  const [holder, other] = await holderOf(d, MAIN);
  const message = dm("1", "hello", { channel: "test" });
  await holder.gateway.intake.receive([message], message);
  expect(await operate(other, "sessions/takeover", { key: MAIN })).toMatchObject({ chat: "test:1" });
});

it("lets an approval expire and a takeover lapse after their holder has died", async () => {
  const write = createTool("write");
  const d = await start({ ...ASKS, approvals: { ...ASKS.approvals, timeoutSeconds: 5 } }, { tools: [write] });
  const [holder, survivor] = await holderOf(d, MAIN);
  await ended(d, await d.dm("hello", { from: "2" }), "answered");
  await operate(holder, "sessions/takeover", { key: MAIN, lapseSeconds: 5 });
  d.model.queue(calling("write"));
  const message = await d.dm("go");
  const id = await askedFor(d);
  await d.crash(holder);

  await ended(d, message, "answered");
  expect(shown(d).join()).toContain("nobody gave it in time");
  await expect(operate(survivor, "approvals/approve", { id })).rejects.toThrow("has expired");
  await eventually(async () =>
    expect(await listed(survivor.gateway, "takeovers")).toMatchObject([{ status: "lapsed" }]),
  );
  expect(write.calls).toEqual([]);
});

it("never repeats an approved call whose holder died during it", async () => {
  const write = createTool("write", { effect: "idempotent" });
  const d = await start(ASKS, { tools: [write] });
  const [holder, survivor] = await holderOf(d, MAIN);
  write.hold();
  d.model.queue(calling("write"));
  const message = await d.dm("go");
  await operate(survivor, "approvals/approve", { id: await askedFor(d) });
  await eventually(() => expect(write.calls).toHaveLength(1));
  await d.crash(holder);
  await ended(d, message, "answered");
  expect([write.calls.length, shown(d).at(-1)]).toEqual([1, expect.stringContaining("outcome is unknown")]);
});

it("carries open tasks into a cluster and out again, where each can still be answered", async () => {
  const pair = await createPair(restate, { tools: { ask: ["message"] } });
  const [first, second] = pair.members;
  const reviewed = { ...first.alone.channels.telegram, reviewReplies: true };
  const configure = ({ install, alone }, cluster) =>
    install.writeConfig({ ...alone, channels: { telegram: reviewed }, cluster });
  const api = async (member, path, input) => {
    const headers = { ...member.headers(), "content-type": "application/json" };
    const request = input ? { method: "POST", headers, body: JSON.stringify(input) } : { headers };
    const response = await fetch(`${member.process.url}/api/${path}`, request);
    expect(response.status, await response.clone().text()).toBe(200);
    return response.json();
  };
  const tasks = async (member, query = "") =>
    Object.assign(
      {},
      ...(await Promise.all(["approvals", "drafts", "takeovers"].map((name) => api(member, name + query)))),
    );
  const toolCalls = [{ name: "message", args: { action: "send", message: "by tool" } }];
  pair.model.script = (body) =>
    newText(body) === "call" ? { toolCalls } : body.messages.at(-1).role === "tool" ? "NO_REPLY" : pair.echo(body);

  configure(first);
  await first.start();
  for (const [chat, text] of ["call", "one", "two"].entries()) pair.telegram.dm(user(chat + 1), text);
  await patiently(async () => expect(await tasks(first)).toMatchObject({ approvals: [{}], drafts: [{}, {}] }));
  const key = "agent:main:telegram:direct:3";
  await api(first, "sessions/takeover", { key });
  const before = await tasks(first);
  const draftTo = (chat, { drafts }) => drafts.find(({ peer }) => peer.id === chat).id;
  await first.process.kill("SIGTERM");

  for (const member of pair.members) configure(member, member.cluster);
  await first.install.json(["cluster", "import"]);
  await second.start();
  expect(await tasks(second)).toEqual(before);
  await api(second, "approvals/approve", { id: before.approvals[0].id });
  await api(second, "drafts/send", { id: draftTo("2", before) });
  await patiently(async () => expect([pair.texts(2), (await tasks(second)).drafts.length]).toEqual([["re: one"], 2]));
  const inCluster = await tasks(second, "?all=true");
  await second.process.kill("SIGTERM");

  expect(await first.install.run(["cluster", "export"])).toMatchObject({ code: 0 });
  configure(first);
  await first.start();
  expect(await tasks(first, "?all=true")).toEqual(inCluster);
  for (const chat of ["1", "3"]) await api(first, "drafts/send", { id: draftTo(chat, inCluster) });
  await api(first, "sessions/reply", { key, text: "from a person" });
  await api(first, "sessions/release", { key });
  await patiently(() => expect(pair.texts(1)).toContain("by tool"));
  expect([pair.texts(2), pair.texts(3)]).toEqual([["re: one"], ["re: two", "from a person"]]);
  expect(await tasks(first)).toEqual({ approvals: [], drafts: [], takeovers: [] });
});
