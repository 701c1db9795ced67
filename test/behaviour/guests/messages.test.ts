import { describe, expect, it } from "vitest";
import { answered, MEMBER, resultOf, startPublicBot } from "./support.ts";

const ONLY_HERE = "Not sent: you can send only to this conversation.";
const send = (h, args, write) => resultOf(h, "message", { action: "send", message: "psst", ...args }, write);
const sentAnywhere = (h) => Object.values(h.channels).flatMap(({ sent }) => sent.filter(({ text }) => text === "psst"));

describe("a guest's turn", () => {
  it.each([
    ["another customer", { target: "2" }],
    ["their own ID on another channel", { channel: "other", target: "1" }],
    ["a target with another channel's prefix", { target: "other:2" }],
    ["an account, to learn which there are", { accountId: "nosuch" }],
  ])("cannot message %s, and the operator is told the key", async (_, args) => {
    const h = await startPublicBot({ tools: { message: { crossContext: { allowWithinProvider: true } } } });
    expect(await send(h, args)).toBe(ONLY_HERE);
    expect(sentAnywhere(h)).toEqual([]);
    expect(h.logs).toContainEqual(
      expect.objectContaining({ msg: expect.stringContaining("guests.messageOtherChats") }),
    );
  });

  it.each([{}, { target: "1" }, { target: "test:1" }])("can message its own chat as %j", async (args) => {
    const h = await startPublicBot();
    expect(await send(h, args)).toBe("Sent.");
    expect(sentAnywhere(h).map(({ to }) => to)).toEqual(["1"]);
  });

  it("cannot message another thread of its room", async () => {
    const h = await startPublicBot();
    const write = () => h.inRoom("go", { mention: true, threadId: "5" });
    expect(await send(h, { threadId: "6" }, write)).toBe(ONLY_HERE);
    expect(await send(h, { threadId: "5" }, write)).toBe("Sent.");
  });

  it.each([
    ["the tool", { calls: [{ name: "message", args: { action: "send", message: "psst", replyTo: "elsewhere" } }] }],
    ["a tag", "[[reply_to:elsewhere]] psst"],
  ])("answers its own message where %s names one that may be in another thread", async (_, reply) => {
    const h = await startPublicBot();
    for (const from of ["1", MEMBER]) {
      h.model.queue(reply);
      await answered(h, h.inRoom("go", { from, id: `by-${from}`, mention: true, threadId: from }));
    }
    expect(sentAnywhere(h).map(({ replyTo }) => replyTo)).toEqual(["by-1", "elsewhere"]);
  });

  it("has nobody asked to approve what it cannot send", async () => {
    const h = await startPublicBot({ tools: { ask: ["message"] }, approvals: { approvers: [`test:${MEMBER}`] } });
    expect(await send(h, { target: "2" })).toBe(ONLY_HERE);
    expect(h.channel.texts(MEMBER)).toEqual([]);
  });

  it("can message others with guests.messageOtherChats, as far as crossContext lets", async () => {
    const tools = { message: { crossContext: { allowAcrossProviders: false } } };
    const h = await startPublicBot({ guests: { messageOtherChats: true }, tools });
    expect(await send(h, { target: "2" })).toBe("Sent.");
    expect(await send(h, { target: "other:2" })).toBe("Not sent: you cannot send to another channel.");
  });
});

const crossing = (allowWithinProvider, allowAcrossProviders) => ({
  crossContext: { allowWithinProvider, allowAcrossProviders },
});

it.each([
  [{}, {}, [true, true]],
  [crossing(false), {}, [false, true]],
  [crossing(undefined, false), {}, [true, false]],
  [crossing(false, false), crossing(true), [true, false]],
  [{}, crossing(false, false), [false, false]],
  [{ ...crossing(false, false), allowCrossContextSend: true }, {}, [true, true]],
  [{ ...crossing(false), allowCrossContextSend: true }, { allowCrossContextSend: false }, [false, true]],
])("with tools.message %j and an agent's %j, a named sender's turn reaches %j", async (global, own, reaches) => {
  const agents = { entries: { main: { tools: { message: own } } } };
  const h = await startPublicBot({ tools: { message: global }, agents });
  const results = [];
  for (const target of [MEMBER, "2", "other:2"])
    results.push(await send(h, { target }, () => h.dm("go", { from: MEMBER })));
  expect(results.map((result) => result === "Sent.")).toEqual([true, ...reaches]);
});
