import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { createScriptedModel, newTexts } from "../../support/scripted-model.ts";
import { answered, MEMBER, resultOf, startPublicBot } from "./support.ts";

const NO_SUCH = "This conversation has no such file.";
const NOT_SENT = "The media cannot be sent: there is no such file";
const invoiceOf = (from) => `invoice of ${from}\n`.padEnd(110_000, "line\n");

/** Returns the name that the model is told. */
async function upload(h, from) {
  h.channel.files.set(from, Buffer.from(invoiceOf(from)));
  const attachments = [{ ref: from, kind: "document", fileName: "invoice.txt" }];
  h.model.queue("got it");
  await answered(h, h.dm("see", { from, attachments }));
  return /inbox\/[\w/.-]+/.exec(newTexts(h.model.requests.at(-1)).join())[0];
}

function put(h, path, text = path) {
  const file = join(h.stateDir, "workspace", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const read = (h, from, args) => resultOf(h, "attachment", args, () => h.dm("read", { from }));
const send = (h, from, media) =>
  resultOf(h, "message", { action: "send", message: "here", media }, () => h.dm("send", { from }));
const offered = (h) => h.model.requests.at(-1).tools.map(({ name }) => name);

const tool = (name, origin, output = {}) => ({
  name,
  origin,
  effect: "readOnly",
  description: name,
  inputSchema: { type: "object" },
  execute: async () => ({ content: [{ type: "text", text: `from ${name}` }], isError: false, ...output }),
});

describe.each(["per-channel-peer", "main"])("with dmScope %s, a guest's turn", (dmScope) => {
  it("lists, reads and sends its own upload, and nobody else's", async () => {
    const h = await startPublicBot({ session: { dmScope } });
    const [own, ...others] = [await upload(h, "1"), await upload(h, "2"), await upload(h, MEMBER)];
    expect(await read(h, "1", {})).toBe(own);
    expect(await read(h, "1", { path: own })).toContain("> invoice of 1");
    expect(await send(h, "1", own)).toBe("Sent.");
    const roundabout = `${dirname(own)}/../../../${others[0]}`;
    for (const path of [...others, roundabout, join(h.stateDir, others[0])]) {
      expect(await read(h, "1", { path })).toContain(NO_SUCH);
      expect(await send(h, "1", path)).toContain(NOT_SENT);
    }
    expect(h.channel.sent.flatMap(({ media }) => (media ? atob(media.data) : []))).toEqual([invoiceOf("1")]);
  });

  it("cannot send a file that a tool made in another's turn", async () => {
    const media = [{ kind: "document", mimeType: "text/plain", data: btoa("made") }];
    const h = await startPublicBot({ session: { dmScope } }, { tools: [tool("make", "plugin", { media })] });
    const [reference] = /tool:[\w/]+/.exec(await resultOf(h, "make", {}, () => h.dm("make", { from: "2" })));
    expect(await send(h, "1", reference)).toContain("No tool result in this conversation");
    expect(await send(h, "2", reference)).toBe("Sent.");
  });
});

describe("the attachment tool", () => {
  it("is offered from the request that first names a saved file", async () => {
    const h = await startPublicBot();
    await h.dm("hello");
    expect(offered(h)).toEqual(["message"]);
    await upload(h, "1");
    expect(offered(h)).toEqual(["message", "attachment"]);
  });

  it("gives a long file in pages that fit a small model", async () => {
    const h = await startPublicBot({}, { models: [createScriptedModel({ contextTokens: 32_000 })] });
    const path = await upload(h, "1");
    const first = await read(h, "1", { path });
    const [, offset] = /give the offset (\d+)/.exec(first);
    expect(first).not.toContain("were cut");
    expect(await read(h, "1", { path, offset })).toContain(`Characters ${offset} to `);
    expect(await read(h, "1", { path, offset: 200_000 })).toBe("The file has only 110000 characters.");
  });

  it("gives way to a plugin's tool of that name", async () => {
    const h = await startPublicBot({}, { tools: [tool("attachment", "plugin")] });
    expect(await read(h, "1", { path: await upload(h, "1") })).toBe("from attachment");
    expect(offered(h)).toEqual(["message", "attachment"]);
  });
});

describe("sending from the workspace", () => {
  it("is for a guest's turn limited to the public folder, links followed, and to no URL", async () => {
    const h = await startPublicBot();
    for (const path of ["public/prices.txt", "notes.txt"]) put(h, path);
    symlinkSync("../notes.txt", join(h.stateDir, "workspace/public/link.txt"));
    expect(await send(h, "1", "public/prices.txt")).toBe("Sent.");
    for (const path of ["notes.txt", "public/../notes.txt", "public/link.txt"])
      expect(await send(h, "1", path)).toContain(NOT_SENT);
    expect(await send(h, "1", "http://127.0.0.1:1/a.png")).toContain("no file from a URL can be sent here");
    expect(await send(h, MEMBER, "notes.txt")).toBe("Sent.");
  });

  it("is opened by guests.sendFrom", async () => {
    const h = await startPublicBot({ guests: { sendFrom: ["."] } });
    put(h, "notes.txt");
    expect(await send(h, "1", "notes.txt")).toBe("Sent.");
  });
});

describe("the workspace's inbox", () => {
  const withServer = { tools: [tool("files__list", "mcp")] };
  const inWorkspace = (h, name) => existsSync(join(h.stateDir, "workspace", name));

  it("has a named sender's files until a guest's turn uses an MCP server", async () => {
    const h = await startPublicBot({}, withServer);
    const earlier = await upload(h, MEMBER);
    await resultOf(h, "files__list", {}, () => h.dm("list", { from: MEMBER }));
    expect(inWorkspace(h, earlier)).toBe(true);
    await resultOf(h, "files__list", {});
    const later = await upload(h, MEMBER);
    expect(readdirSync(join(h.stateDir, "workspace/inbox"))).toEqual(["CLOSED.txt"]);
    for (const path of [earlier, later]) expect(await read(h, MEMBER, { path })).toContain(`invoice of ${MEMBER}`);
  });

  it("has everyone's with guests.inboxInWorkspace", async () => {
    const h = await startPublicBot({ guests: { inboxInWorkspace: true } }, withServer);
    const path = await upload(h, "1");
    await resultOf(h, "files__list", {});
    expect(inWorkspace(h, path)).toBe(true);
  });

  it("keeps a file of release 0.1.0 for the session whose transcript announced it", async () => {
    const h = await startPublicBot({}, withServer);
    const sessionKey = "agent:main:test:direct:1";
    const path = `inbox/${randomUUID()}-old.txt`;
    const note = `[Attachment not shown - document, old.txt: it is too large. It is in your workspace as ${path}]`;
    put(h, path, "from the release");
    await h.dm("see");
    const [{ id, entry }] = h.store().transcript.from(sessionKey, 0);
    h.store().transcript.complete(sessionKey, id, {
      ...entry,
      content: [...entry.content, { type: "text", text: note }],
    });
    await upload(h, "2");
    await h.dm(note, { from: "2" });

    await resultOf(h, "files__list", {});
    expect(inWorkspace(h, path)).toBe(false);
    expect(await read(h, "1", { path })).toContain("from the release");
    expect(await read(h, "2", { path })).toContain(NO_SUCH);
  });
});
