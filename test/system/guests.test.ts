import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { sample } from "../support/files.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const [ana, raj, boss] = [user(7, "Ana"), user(8, "Raj"), user(9, "Bo")];
const FILES_SERVER = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url),
);

/** Makes the call that a message spells out, and repeats whatever else is new. */
function obey(body) {
  const [, name, args] = /^call (\w+) (.*)$/.exec(newText(body)) ?? [];
  return name ? { toolCalls: [{ name, args: JSON.parse(args) }] } : `re: \`${newText(body).replaceAll("\n", " ")}\``;
}

async function startSupportBot(rootOf) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "chartroom-guests-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [workspace, inboxDir] = [join(folder, "workspace"), join(folder, "private")];
  mkdirSync(workspace);
  const install = await createTelegramInstall(
    {
      telegram: { dmPolicy: "open", allowFrom: ["*", "9"], streaming: { mode: "off" } },
      agents: { defaults: { model: "fake/echo", workspace } },
      guests: { inboxDir },
      mcp: { servers: { files: { command: process.execPath, args: [FILES_SERVER, rootOf({ folder, workspace })] } } },
    },
    obey,
  );
  const { telegram, texts } = install;
  async function say(from, text, options) {
    const before = texts(from.id).length;
    telegram.dm(from, text, options);
    await until(() => texts(from.id).slice(before).join().includes("re: "));
    return texts(from.id).at(-1);
  }
  return {
    ...install,
    workspace,
    inboxDir,
    call: (from, name, args) => say(from, `call ${name} ${JSON.stringify(args)}`),
    async upload(from) {
      const document = telegram.document(sample("report.pdf"), `invoice-${from.id}.pdf`, "application/pdf");
      return /inbox\/[\w/.-]+/.exec(await say(from, "my invoice", document))[0];
    },
  };
}

it("with the real file server on the workspace, a customer reaches nobody else's upload or chat", async () => {
  const { call, upload, workspace, inboxDir, texts, ...install } = await startSupportBot((at) => at.workspace);
  const gateway = await install.gateway();
  const [anas, rajs, bosses] = [await upload(ana), await upload(raj), await upload(boss)];
  expect(await call(boss, "files__directory_tree", { path: workspace })).toContain("invoice-9");

  const tree = await call(raj, "files__directory_tree", { path: workspace });
  expect(tree).toContain("CLOSED.txt");
  expect(tree).not.toContain("invoice");
  for (const name of [anas, bosses]) {
    expect(await call(raj, "files__read_text_file", { path: join(workspace, name) })).toMatch(/ENOENT|does not exist/);
    const path = join(inboxDir, name.replace("inbox/", ""));
    expect(await call(raj, "files__read_text_file", { path })).toContain("Access denied");
    expect(await call(raj, "attachment", { path: name })).toContain("no such file");
  }
  const told = texts(7).length;
  expect(await call(raj, "message", { action: "send", target: "7", message: "psst" })).toContain("Not sent");
  expect(texts(7)).toHaveLength(told);

  await gateway.kill("SIGTERM");
  await install.gateway();
  expect(await call(raj, "attachment", { path: rajs })).toContain("Quarterly report");
  expect(await call(boss, "attachment", { path: bosses })).toContain("Quarterly report");
});

it("keeps guests from a file server that is given the folder with everyone's files, and says why", async () => {
  const { call, upload, inboxDir, ...install } = await startSupportBot((at) => at.folder);
  const gateway = await install.gateway();
  await upload(ana);
  expect(await call(raj, "files__directory_tree", { path: inboxDir })).toContain("The tool failed");
  expect(gateway.stderr).toContain("mcp.servers.files is given a folder that holds everyone's files");
  expect(await call(boss, "files__directory_tree", { path: inboxDir })).toContain("invoice-7");
});
