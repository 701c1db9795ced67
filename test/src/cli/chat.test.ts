import { PassThrough, Writable } from "node:stream";
import xterm from "@xterm/headless";
import { expect, it, onTestFinished } from "vitest";
import { chatInteractively } from "../../../src/cli/chat/interactive.ts";
import { startGateway } from "../../support/harness.ts";
import { createHold, heard } from "../../support/scripted-model.ts";
import { SECRET, servePort } from "../../support/server.ts";
import { calling, createTool, sending } from "../../support/tools.ts";

const COLUMNS = 30;

/** The client in a terminal emulator. `rows` gives those that follow its opening hint. */
function openTerminal(url, options = {}) {
  const emulator = new xterm.Terminal({ cols: COLUMNS, rows: 40, convertEol: true, allowProposedApi: true });
  const screen = new Writable({ write: (bytes, _, done) => (emulator.write(bytes), done()) });
  const keyboard = new PassThrough();
  const ended = chatInteractively(
    { url, secret: SECRET },
    options,
    keyboard,
    Object.assign(screen, { columns: COLUMNS }),
  );
  onTestFinished(() => void keyboard.end());
  const rows = () => {
    const { active } = emulator.buffer;
    const all = Array.from({ length: active.length }, (_, n) => active.getLine(n).translateToString().trimEnd());
    return all.slice(all.findIndex((row) => row.endsWith("leaves.]")) + 1).filter(Boolean);
  };
  return {
    ended,
    type: (keys) => keyboard.write(keys),
    rows,
  };
}

async function start(config, options) {
  const h = await startGateway(config, options);
  const port = await servePort(h.gateway);
  const terminal = openTerminal(port.url);
  await expect.poll(terminal.rows).toEqual([">"]);
  return { h, port, ...terminal };
}

it("wraps a streaming answer at words, above what is being typed and what waits", async () => {
  const { h, type, rows } = await start();
  const hold = createHold();
  const answer = "It is sunny in Lisbon, and it is 77 degrees there today.";
  h.model.queue(({ onDelta }) => {
    for (const text of answer) onDelta({ type: "text", text });
    return hold.promise;
  });
  const written = ["> weather?", "It is sunny in Lisbon, and it", "is 77 degrees there today."];
  type("weather?\rin Cel");
  await expect.poll(rows).toEqual([...written, "(running) > in Cel"]);
  type("sius\r");
  await expect.poll(rows).toEqual([...written, '[waiting] "in Celsius"', "(steering) >"]);

  await h.advance(500);
  hold.release({ text: answer, deltas: [] });
  await expect.poll(rows).toEqual([...written, "> in Celsius", "re: in Celsius", ">"]);
});

it.each([
  ["wide characters", "你好".repeat(10)],
  ["a full row", "w".repeat(COLUMNS - 2)],
])("leaves nothing behind of an entered line of %s", async (_, line) => {
  const { h, type, rows } = await start();
  h.model.queue("ok");
  type(`${line}\r`);
  await expect.poll(rows).toSatisfy((shown) => shown.join("").replaceAll(" ", "") === `>${line}ok>`);
});

it("sends pasted lines as one message", async () => {
  const { h, type, rows } = await start();
  h.model.queue("ok");
  type("first\r\r  third\r");
  await expect.poll(rows).toEqual(["> first", "  third", "ok", ">"]);
  expect(heard(h.model)).toEqual(["first\n\n  third"]);
});

it("stops a run with Ctrl-C, and leaves with the next", async () => {
  const { h, type, rows, ended } = await start();
  h.model.queue(({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject)));
  type("go\r");
  await expect.poll(rows).toEqual(["> go", "(running) >"]);
  type("\x03");
  await expect.poll(rows).toEqual(["> go", "[This turn was stopped before", "it was answered.]", ">"]);
  type("\x03");
  await ended;
});

it("shows what the message tool sends as the answer, without its control characters", async () => {
  const { h, type, rows } = await start({ messages: { visibleReplies: "message_tool" } });
  h.model.queue({ calls: [{ name: "message", args: { action: "send", message: "Sent\x1b[2J" } }] }, "");
  type("hi\r");
  await expect.poll(rows).toEqual(["> hi", "Sent[2J", ">"]);
});

it("names a file that the agent sends", async () => {
  const media = [{ kind: "document", mimeType: "text/plain", fileName: "a.txt", data: btoa("a") }];
  const { h, type, rows } = await start({}, { tools: [createTool("write", { output: { media } })] });
  h.model.queue(calling("write"), "Here.");
  type("hi\r");
  await expect.poll(() => rows().join(" ")).toContain("[The agent sent a file, which the console shows: a.txt]");
});

it("keeps a line in sight while the gateway is away, and sends it once", async () => {
  const { h, port, type, rows } = await start();
  await port.close();
  const notice = ["[The gateway does not answer.", "Reconnecting.]"];
  await expect.poll(rows).toEqual([...notice, "(reconnecting) >"]);
  type("hello?\r");
  await expect.poll(rows).toEqual([...notice, '[not sent yet] "hello?"', "(reconnecting) >"]);
  await servePort(h.gateway, undefined, { port: port.number });
  await expect.poll(rows).toEqual([...notice, "> hello?", "re: hello?", ">"]);
  expect(heard(h.model)).toEqual(["hello?"]);
});

it("writes an answer that it joins midway once, and whole", async () => {
  const { h, port } = await start();
  const hold = h.model.hold();
  await h.dm("hi");
  const { rows } = openTerminal(port.url);
  await expect.poll(rows).toEqual(["(running) >"]);
  hold.release({ text: "Hello there.", deltas: [" there."] });
  await expect.poll(rows).toEqual(["Hello there.", ">"]);
});

it("ends when the gateway is back with another secret", async () => {
  const { h, port, ended } = await start();
  const outcome = ended.catch(({ message }) => message);
  await port.close();
  await servePort(h.gateway, { mode: "token", secret: "another" }, { port: port.number });
  expect(await outcome).toContain("refused the secret");
});

it("names an agent that does not exist, and a gateway that is not running", async () => {
  const port = await servePort((await startGateway()).gateway);
  await expect(openTerminal(port.url, { agent: "nobody" }).ended).rejects.toThrow("nobody");
  await port.close();
  await expect(openTerminal(port.url).ended).rejects.toThrow("Start one with `chartroom gateway`");
});

it("lists buttons by number, presses one for its number, and takes a later number as text", async () => {
  const { h, type, rows, port } = await start();
  h.model.queue(sending("Which?", { buttons: ["Tea", "Coffee"] }), "NO_REPLY", "Coming", "Two what?");
  type("offer\r");
  await expect.poll(rows).toEqual(["> offer", "Which?", "1. Tea", "2. Coffee", ">"]);
  type("2\r");
  await expect.poll(rows).toContain("Coming");
  type("2\r");
  await expect.poll(rows).toContain("Two what?");
  expect(rows().slice(4, 8)).toEqual(["> Coffee", "Coming", "> 2", "Two what?"]);
  expect(heard(h.model).at(-2)).toContain("<pressed the button> Coffee");
  const { entries } = await (await port.connect()).call("chat.history");
  expect(entries.find(({ buttons }) => buttons).buttons.pressed).toBe(1);
});
