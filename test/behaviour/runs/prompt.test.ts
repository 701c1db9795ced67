import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createHold, createScriptedModel, newTexts } from "../../support/scripted-model.ts";

describe("AGENTS.md", () => {
  function write(h, workspace, content) {
    mkdirSync(join(h.stateDir, workspace), { recursive: true });
    writeFileSync(join(h.stateDir, workspace, "AGENTS.md"), content);
  }

  it("joins the system prompt of its own agent, from the next turn on", async () => {
    const bindings = [{ agentId: "cook", match: { channel: "test", peer: { kind: "direct", id: "2" } } }];
    const h = await startGateway({ agents: { entries: { main: {}, cook: {} } }, bindings });
    await h.dm("before");
    write(h, "workspace", "Speak like a sailor.");
    write(h, "workspace-cook", "Speak like a cook.");
    await h.dm("after");
    await h.dm("after", { from: "2" });
    expect(h.model.requests.map(({ system }) => system.match(/sailor|cook\./g))).toEqual([null, ["sailor"], ["cook."]]);
  });

  it("reads the same with a byte order mark and Windows line ends", async () => {
    const h = await startGateway();
    for (const content of ["# Rules\nBe brief.", "\ufeff# Rules\r\nBe brief.\r\n"]) {
      write(h, "workspace", content);
      await h.dm("hi");
    }
    expect(h.model.requests[1].system).toBe(h.model.requests[0].system);
  });

  it("reads the same in UTF-16", async () => {
    const h = await startGateway();
    write(h, "workspace", Buffer.from("\ufeffBe brief.", "utf16le"));
    await h.dm("hi");
    expect(h.model.requests[0].system).toContain("\nBe brief.\n");
  });
});

describe("an attachment", () => {
  const PIXELS = "GIF89a pixels";
  function attach(channel, bytes, kind, mimeType, fileName) {
    const ref = `file${channel.files.size}`;
    channel.files.set(ref, Buffer.from(bytes));
    return { attachments: [{ ref, kind, mimeType, fileName }] };
  }
  const imagesIn = ({ messages }) =>
    messages.flatMap(({ content }) => content).flatMap(({ type, data }) => (type === "image" ? atob(data) : []));

  it("that is an image stays in the history, and is downloaded once", async () => {
    const h = await startGateway();
    await h.dm("what is this?", attach(h.channel, PIXELS, "image", "image/png"));
    h.channel.files.clear();
    await h.restart();
    await h.dm("and the colour?");
    expect(h.model.requests.map(imagesIn)).toEqual([[PIXELS], [PIXELS]]);
  });

  it("that is a JPEG under a PNG's name is given its real type", async () => {
    const h = await startGateway();
    await h.dm("look", attach(h.channel, Buffer.from("ffd8ffe000104a464946", "hex"), "image", "image/png", "a.png"));
    expect(h.model.requests[0].messages[0].content[1]).toMatchObject({ type: "image", mimeType: "image/jpeg" });
  });

  it("whose turn is interrupted in mid-download reaches the next, from its own channel", async () => {
    const h = await startGateway({ channels: { a: OPEN, b: OPEN }, messages: { queue: { mode: "interrupt" } } });
    const photo = attach(h.channels.a, "", "image", "image/png");
    const download = createHold();
    h.channels.a.files.set("file0", download.promise);
    await h.dm("", photo);
    await h.dm("what is that?", { channel: "b" });
    h.channels.a.files.set("file0", Buffer.from(PIXELS));
    download.fail(new Error("aborted"));
    await h.advance(3000);
    expect(h.model.requests.map(imagesIn)).toEqual([[PIXELS]]);
  });

  it.each([
    ["fails", undefined, 0],
    ["hangs", new Promise(() => {}), 60_000],
  ])("whose download %s becomes a note, and the message is answered", async (_, file, waitMs) => {
    const h = await startGateway();
    const photo = attach(h.channel, "", "image", "image/png");
    h.channel.files.set("file0", file);
    const message = await h.dm("look", photo);
    await h.advance(waitMs);
    expect([h.fate(message), newTexts(h.model.requests[0])[0]]).toEqual([
      "answered",
      expect.stringContaining("the download failed"),
    ]);
  });

  it.each([
    ["of a kind that no model reads", "PK\x03\x04\0\0", "application/zip", "cannot be given"],
    ["that only claims to be an image", "PK\x03\x04\0\0", "image/png", "not the kind of file that it claims"],
    ["of text too long for the model", "line\n".repeat(4000), "text/plain", "too large"],
  ])("%s is saved to the inbox, whatever its name", async (_, content, mimeType, why) => {
    const h = await startGateway({}, { models: [createScriptedModel({ contextTokens: 8000 })] });
    const message = await h.dm("see", attach(h.channel, content, "document", mimeType, "../../my report"));
    await expect.poll(() => h.fate(message)).toBe("answered");
    const inbox = join(h.stateDir, "inbox");
    const name = readdirSync(inbox, { recursive: true, encoding: "utf8" }).find((path) => path.endsWith("my_report"));
    expect(readFileSync(join(inbox, name))).toEqual(Buffer.from(content));
    expect(newTexts(h.model.requests[0])[0]).toMatch(new RegExp(`${why}.*inbox/${name}`));
  });
});
