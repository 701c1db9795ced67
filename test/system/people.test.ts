import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const [ana, boss] = [user(7, "Ana"), user(9, "Bo")];
const KEY = "agent:main:telegram:direct:7";
const OWNED = { commands: { ownerAllowFrom: ["telegram:9"] } };
const FILES_SERVER = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url),
);

function api({ url, token }, path, body) {
  const request = {
    headers: { authorization: `Bearer ${token}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  };
  return fetch(`${url}/api/${path}`, request).then(async (response) => ({
    code: response.status,
    ...(await response.json()),
  }));
}

it("a real MCP server's write waits through a kill for a button, the command line or the API", async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "chartroom-files-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = (body) => {
    const [, name] = /^write (\w+)$/.exec(newText(body)) ?? [];
    const args = { path: join(folder, `${name}.txt`), content: "<b>&</b> *x*" };
    return name ? { toolCalls: [{ name: "files__write_file", args }] } : `re: ${newText(body)}`;
  };
  const mcp = { servers: { files: { command: process.execPath, args: [FILES_SERVER, folder] } } };
  const { telegram, texts, ...install } = await createTelegramInstall(
    { ...OWNED, mcp, tools: { ask: ["files__write*"] } },
    script,
  );
  const ask = async (name) => {
    const told = texts(7).length;
    telegram.dm(ana, `write ${name}`);
    await until(() => texts(9).some((text) => text.includes(`${name}.txt`)) && texts(7).length > told);
    const [{ id }, ...others] = await install.json(["approvals", "list"]);
    expect(others).toEqual([]);
    return id;
  };
  let gateway = await install.gateway();
  telegram.dm(boss, "/help");
  await until(() => texts(9).length === 1);

  const first = await ask("a");
  const request = telegram.sentTo(9).at(-1);
  expect(request.text).toContain('"content": "<b>&</b> *x*"');
  await gateway.kill();
  gateway = await install.gateway();
  expect(existsSync(join(folder, "a.txt"))).toBe(false);
  telegram.press(boss, request.message, request.buttons[0].callback_data);
  await until(() => texts(7).at(-1).includes("Successfully wrote"));
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("<b>&</b> *x*");
  expect(await install.run(["approvals", "deny", first])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already answered: approved by Bo (telegram:9)"),
  });

  const second = await ask("b");
  expect((await install.run(["status"])).stdout).toMatch(/For a person +approvals: 1/);
  expect(await api(gateway, "approvals")).toMatchObject({ approvals: [{ id: second, tool: "files__write_file" }] });
  expect(await api(gateway, "approvals/approve", { id: "nonesuch" })).toMatchObject({ code: 400 });
  expect(await api(gateway, "approvals/deny", { id: second, reason: "not today" })).toMatchObject({ status: "denied" });
  await until(() => texts(7).at(-1).includes("not today"));

  const third = await ask("c");
  await gateway.kill("SIGTERM");
  expect(await install.run(["approvals", "approve", third])).toMatchObject({ code: 0, stderr: "" });
  expect(existsSync(join(folder, "c.txt"))).toBe(false);
  await install.gateway();
  await until(() => existsSync(join(folder, "c.txt")));
  expect(existsSync(join(folder, "b.txt"))).toBe(false);
  expect((await install.run(["approvals", "list", "--all"])).stdout).toMatch(
    /approved by Bo[^]*denied by[^]*approved by .*CLI/,
  );
});

it("an operator edits a draft and takes the chat over, also while the gateway is stopped", async () => {
  const settings = { dmPolicy: "open", allowFrom: ["*"], reviewReplies: true };
  const { telegram, model, texts, ...install } = await createTelegramInstall({ telegram: settings }, () => "A refund");
  const waitingDraft = () => until(async () => (await api(gateway, "drafts")).drafts[0]);
  let gateway = await install.gateway();
  telegram.dm(ana, "my order?");
  const { id } = await waitingDraft();
  expect((await install.run(["drafts", "list"])).stdout).toMatch(/to Ana \(telegram:7\).*waiting\n {4}A refund/);
  expect((await install.run(["drafts", "edit", id, "-"], "A voucher")).code).toBe(0);
  await until(() => texts(7).length === 1);

  expect((await install.run(["sessions", "takeover", KEY, "--lapse", "2h"])).stdout).toMatch(/Ana.*2 hours/);
  telegram.dm(ana, "not enough");
  await until(async () => (await install.json(["why", "not enough"]).catch(() => []))[0]?.fate === "taken_over");
  await gateway.kill();
  expect((await install.run(["sessions", "reply", KEY, "Two", "then"])).stdout).toContain("Queued");
  expect(await install.json(["sessions", "takeovers"])).toMatchObject([{ sessionKey: KEY, chat: "telegram:7" }]);
  expect((await install.run(["sessions", "release", KEY])).code).toBe(0);
  expect(await install.run(["sessions", "release", KEY])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No chat"),
  });

  gateway = await install.gateway();
  telegram.dm(ana, "fine");
  await api(gateway, "drafts/discard", { id: (await waitingDraft()).id });
  expect([texts(7), model.requests.length]).toEqual([["A voucher", "Two then"], 2]);
  const said = (await install.run(["sessions", "show", KEY])).stdout.match(/(?<=:\d\d {2}).*/g);
  expect(said).toEqual([
    "Ana (telegram): my order?",
    "agent (edited by the operator (CLI)): A voucher",
    "Ana (telegram, taken over): not enough",
    "the operator (CLI) (to telegram:7): Two then",
    expect.stringContaining("back"),
    "Ana (telegram): fine",
    "agent (discarded, not sent): A refund",
  ]);
});

it("an operator in `chartroom chat` sees the call, and approves it there", async () => {
  const call = { toolCalls: [{ name: "message", args: { action: "send", message: "Sent on request" } }] };
  const install = await createTelegramInstall({ tools: { ask: ["message"] } }, ({ messages }) =>
    messages.at(-1).role === "tool" ? "All done" : call,
  );
  await install.gateway();
  const asking = install.launch(["chat"], "go\n");
  const [, id] = await until(() => /\/approve (\w+)/.exec(asking.stdout));
  expect(asking.stdout).toContain('"message": "Sent on request"');
  expect((await install.run(["chat"], `/approve ${id}\n`)).stdout).toContain("Approved");
  expect([await asking.ended, asking.stdout]).toEqual([0, expect.stringContaining("All done")]);
});

it("a send to a group's @name is in that group's context, after the model's text that was not sent", async () => {
  const ROOM = -1007;
  const groups = { [ROOM]: { requireMention: false } };
  const call = { name: "message", args: { action: "send", message: "Noted" } };
  const script = (body) => (newText(body).endsWith("hi") ? { text: "One moment", toolCalls: [call] } : "Done");
  const { telegram, texts, model, ...install } = await createTelegramInstall(
    {
      telegram: {
        groups,
        groupPolicy: "open",
      },
    },
    script,
  );
  await install.gateway();
  telegram.publicGroup(ROOM, "hikers", ana, "hi");
  await until(() => texts(ROOM).includes("Done"));
  expect(await install.run(["send", "--to", "telegram:@Hikers", "We leave at nine"])).toMatchObject({ code: 0 });

  const { stdout } = await install.run(["sessions", "show", `agent:main:telegram:group:${ROOM}`]);
  expect(stdout).toMatch(
    /agent \(interim, not sent\): One moment[^]*an operator \(to telegram:-1007\): We leave at nine/,
  );
  telegram.publicGroup(ROOM, "hikers", ana, "when?");
  await until(() => model.requests.length === 3);
  expect(JSON.stringify(model.requests[2])).toMatch(/Sent\..*was not sent.*> We leave at nine.*when\?/);
});
