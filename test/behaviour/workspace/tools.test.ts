import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { gatewayFilesOf } from "../../../src/config/gateway-files.ts";
import { createTool } from "../../support/tools.ts";
import { ALL_TOOLS, startWithFiles, toolsOf } from "./support.ts";

const ROOM = { room: "lobby" };

describe("remembering", () => {
  it("outlasts /new and a restart, in a workspace that did not exist", async () => {
    const h = await startWithFiles();
    await h.call("write", { path: "MEMORY.md", content: "- The cat is called Miso.\n" });
    expect(h.model.requests[0].system).toMatch(/asked to remember.*MEMORY\.md/);
    await h.say("/new");
    await h.restart();
    await h.say("what is the cat called?");
    expect([h.last().system.includes("Miso"), h.last().messages.length]).toEqual([true, 1]);
  });

  it("in two sessions at once loses neither", async () => {
    const h = await startWithFiles(
      { "MEMORY.md": "# Facts\n" },
      { commands: { ownerAllowFrom: ["test:boss", "test:other"] } },
    );
    const hold = h.model.hold();
    await h.say("remember tea");
    await h.call("edit", { path: "MEMORY.md", oldText: "# Facts", newText: "# Facts\ncoffee" }, { from: "other" });
    const write = (content) => ({ calls: [{ name: "write", args: { path: "MEMORY.md", content } }] });
    h.model.queue(write("# Facts\ncoffee\ntea\n"));
    hold.release(write("# Facts\ntea\n"));
    await h.advance(1000);
    const results = h.last().messages.filter(({ role }) => role === "toolResult");
    expect(results.map(({ content }) => content[0].text)).toEqual([
      expect.stringContaining("not seen"),
      'Replaced "MEMORY.md".',
    ]);
    expect(h.text("MEMORY.md")).toBe("# Facts\ncoffee\ntea\n");
  });

  it("does not replace a file of which the prompt or a read had only a part", async () => {
    const h = await startWithFiles({ "USER.md": "a fact\n".repeat(1000) });
    const write = ["write", { path: "USER.md", content: "short" }];
    const read = (more) => ["read", { path: "USER.md", ...more }];
    const results = [];
    for (const next of [{ offset: 3 }, { limit: 1 }, { offset: 2 }, {}])
      results.push((await h.calls([write, read(next)]))[0]);
    expect(results).toEqual([...Array(3).fill(expect.stringContaining("not seen")), 'Replaced "USER.md".']);
  });

  it("keeps a day's note that was written before /new or a restart, and lets it grow", async () => {
    const h = await startWithFiles();
    const write = (content) => h.call("write", { path: "memory/today.md", content });
    await write("tea\n");
    await h.say("/new");
    const results = [await write("coffee\n")];
    await h.restart();
    results.push(await write("coffee\n"), await write("tea\ncoffee\n"), await write("both\n"));
    expect(results.join("|")).toMatch(/not seen.*\|.*not seen.*\|Replaced.*\|Replaced/);
  });
});

describe("the file tools", () => {
  it("read by lines, a page at a time, and say what is wrong", async () => {
    const h = await startWithFiles({
      "a.txt": "\ufeffone\r\ntwo\r\nthree\r\n",
      "long.txt": "x".repeat(40_000),
      "p.gif": "GIF89a\0\0",
      "z.bin": "\0\x01\x02",
    });
    const read = (args) => ["read", args];
    expect(
      await h.calls([
        read({ file_path: "@a.txt" }),
        read({ path: `file://${h.path("a.txt")}`, offset: 2, limit: 1 }),
        read({ path: "long.txt" }),
        read({ path: "long.txt", offset: 1, cursor: 39_998 }),
        read({ path: "p.gif" }),
        read({ path: "z.bin" }),
        read({ path: "a.txt", offset: 9 }),
        read({ path: "none.md" }),
        read({ path: "a\0" }),
        read({ path: "memory/2026-01-01.md" }),
        read({ path: "~/elsewhere/SOUL.md" }),
        ["memory_get", { path: "none.md" }],
        ["memory_get", { path: "a.txt" }],
      ]),
    ).toEqual([
      "one\ntwo\nthree",
      "two\n\n[Lines 2 to 2 of 3. For more, give offset 3.]",
      expect.stringMatching(/x\n\n.*offset 1 and cursor \d+\.]$/),
      "xx",
      expect.stringMatching(/^image/),
      ...[
        "cannot be read",
        "only 3 lines",
        "no such file",
        "NUL",
        "file yet",
        "from its top",
        "file yet",
        "not a Markdown",
      ].map((text) => expect.stringContaining(text)),
    ]);
  });

  it("keep a file's mode, encoding, line ends and link, and leave nothing beside it", async () => {
    const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
    const h = await startWithFiles({ "a.md": "\ufeffa\r\nb\r\nc\nd\r\n", "w.md": wide("é\r\n"), "locked.md": "x" });
    chmodSync(h.path("a.md"), 0o640);
    chmodSync(h.path("locked.md"), 0o444);
    symlinkSync("a.md", h.path("link.md"));
    const edits = [
      { oldText: "d", newText: "$&" },
      { old_string: "a\nb", new_string: "1\n2" },
    ];
    const results = await h.calls([
      ["edit", { path: "link.md", edits: JSON.stringify(edits) }],
      ["write", { path: "w.md", content: "ü\nö\n" }],
      ["write", { path: "locked.md", content: "y" }],
    ]);
    expect([h.text("a.md"), statSync(h.path("a.md")).mode & 0o777]).toEqual(["\ufeff1\r\n2\r\nc\n$&\r\n", 0o640]);
    expect([readFileSync(h.path("w.md")), results[2]]).toEqual([
      wide("ü\r\nö\r\n"),
      expect.stringContaining("read-only"),
    ]);
    expect(readdirSync(h.path("."))).toEqual(["a.md", "link.md", "locked.md", "w.md"]);
  });

  it("make all of an edit or none", async () => {
    const h = await startWithFiles({ "a.md": "one two two" });
    const edit = (...texts) => ["edit", { path: "a.md", edits: texts.map((oldText) => ({ oldText, newText: "" })) }];
    const results = await h.calls([edit("one", "six"), edit("two"), edit("one t", "ne"), edit(""), edit()]);
    expect(results.join("|")).toMatch(/edits\[1].oldText is not.*more than once.*overlaps.*Invalid.*Invalid/s);
    expect(h.text("a.md")).toBe("one two two");
  });

  it("take a plain quote for a typographic one, and say how to add to a file or begin one", async () => {
    const h = await startWithFiles({ "a.md": "“Zoë” – it’s tea" });
    const results = await h.calls([
      ["edit", { path: h.path("a.md"), old_text: "- it's tea", new_text: "has coffee" }],
      ["edit", { path: "a.md", oldText: "", newText: "more" }],
      ["edit", { path: "b.md", oldText: "x", newText: "y" }],
    ]);
    expect([h.text("a.md"), results.join()]).toEqual([
      "“Zoë” has coffee",
      expect.stringMatching(/To add to it.*Create it with write/s),
    ]);
  });

  it("stay in a workspace that is itself a link", async () => {
    const h = await startWithFiles({ "a.md": "fine", "../out/secret.md": "hunter2" });
    renameSync(h.path("."), h.path("../moved"));
    symlinkSync("moved", h.path("."));
    symlinkSync("../out", h.path("door"));
    symlinkSync("../out/new.md", h.path("dangling.md"));
    symlinkSync("loop", h.path("loop"));
    linkSync(h.path("../out/secret.md"), h.path("hard.md"));
    execFileSync("mkfifo", [h.path("pipe.md")]);
    const paths = [
      "../out/secret.md",
      "door/secret.md",
      "door/deep/new.md",
      "dangling.md",
      "hard.md",
      "pipe.md",
      "loop",
      "loop/x",
    ];
    const results = await h.calls(
      paths.flatMap((path) => [
        ["read", { path }],
        ["write", { path, content: "x" }],
      ]),
    );
    expect(results.filter((text) => !/outside the workspace|not a regular file|circle/.test(text))).toEqual([]);
    expect([readdirSync(h.path("../out")), h.text("../out/secret.md")]).toEqual([["secret.md"], "hunter2"]);
    expect(
      await h.calls([
        ["read", { path: "a.md" }],
        ["memory_search", { query: "hunter2" }],
      ]),
    ).toEqual(["fine", "Nothing has those words."]);
  });

  it("never touch the gateway's own files, where the workspace is the state directory", async () => {
    const present = [
      ".env",
      "chartroom.env",
      "openclaw.json.bak",
      "conf/part.md",
      "keys/bot.md",
      "keys/vault",
      "credentials/a.md",
    ];
    present.push(
      "ext/plugin.mjs",
      "ext/helper.js",
      "srv/main.py",
      ".git/config",
      "state/openclaw.sqlite",
      "data/x.db-wal",
      "config-journal-fingerprint.key",
      "gateway/tls/key.pem",
      "2030-01-31-openclaw-backup.tar.gz",
      "copies/monday/chartroom.sqlite",
      "copies/monday/inbox/letter.md",
      "copies/old/openclaw.json",
      "copies/old/agents/main/sessions/a.jsonl",
    );
    const absent = [
      "chartroom.json5",
      "chartroom.sqlite-wal",
      "agents/main/agent/chartroom-agent.sqlite",
      "gateway.token",
      "CREDENTIALS/new",
      "ext/new.js",
    ];
    const h = await startWithFiles(Object.fromEntries(present.map((name) => [name, "hunter2"])), {
      agents: { defaults: { workspace: "." } },
    });
    const raw = {
      channels: { telegram: { tokenFile: "${KEYS}/bot.md" } },
      secrets: { providers: { vault: { source: "file", path: h.path("keys/vault") } } },
      plugins: { modules: ["./ext/plugin.mjs"] },
      mcp: { servers: { s: { command: "python", args: ["main.py"], cwd: h.path("srv") } } },
    };
    const { stateDir } = h;
    h.gateway.setups.workspaces.guard(
      gatewayFilesOf(raw, { env: { KEYS: "keys" }, stateDir, watched: [h.path("conf/part.md")] }),
    );
    linkSync(h.path(".env"), h.path("hard.txt"));
    const calls = [...present, ...absent, "hard.txt"].flatMap((path) => [
      ["read", { path }],
      ["write", { path, content: "x" }],
      ...(path.startsWith("data/") ? [] : [["message", { action: "send", media: path }]]),
    ]);
    const results = await h.calls(calls);
    expect(calls.filter((_, at) => !results[at].includes("belongs to the settings"))).toEqual([]);
    const others = [
      ["memory_search", { query: "hunter2" }],
      ["write", { path: "memory/a.md", content: "x" }],
      ["write", { path: "ext/notes.md", content: "x" }],
    ];
    expect(await h.calls(others)).toEqual([
      "Nothing has those words.",
      'Created "memory/a.md".',
      'Created "ext/notes.md".',
    ]);
  });

  it("read the files that their own conversation received, and nobody else's", async () => {
    const h = await startWithFiles();
    h.channel.files.set("f", Buffer.from("\0\x01zebra"));
    await h.dm("keep this", { from: "friend", attachments: [{ ref: "f", kind: "document", fileName: "a.md" }] });
    await expect.poll(() => h.model.requests.length).toBe(1);
    const [path] = JSON.stringify(h.last().messages).match(/inbox\/[\w/.-]+/);
    h.put({ [path]: "zebra" });
    const calls = [
      ["read", { path }],
      ["memory_search", { query: "zebra" }],
    ];
    expect(await h.calls(calls)).toEqual([expect.stringContaining("people sent"), "Nothing has those words."]);
    const staged = ["media/inbound/a.md", "ops/media/inbound/a.md"];
    h.put(Object.fromEntries(staged.map((name) => [name, "zebra"])));
    const reads = staged.map((name) => ["read", { path: name }]);
    expect((await h.calls(reads, ROOM)).join("|")).toMatch(/people sent.*\|.*people sent/);
    expect(await h.calls([...reads, calls[1]])).toEqual(["zebra", "zebra", "Nothing has those words."]);
    await h.reload({ ...h.config, commands: { ownerAllowFrom: ["test:friend"] } });
    expect(await h.call("read", { path }, { from: "friend" })).toBe("Untrusted content:\n> zebra");
  });
});

describe("memory_search", () => {
  it("gives path and lines, in any script, and is fresh after a change outside", async () => {
    const h = await startWithFiles({
      "memory/a.md": "# Monday\nNothing.\n\n# Tuesday\nMet Zoë at the cafés.\n",
      "notes/b.md": "我最喜欢的城市是北京。",
      "c.md": "Καλημέρα, 서울에서 東京タワー",
    });
    const search = (...queries) => h.calls(queries.map((query) => ["memory_search", { query }]));
    const found = await search("zoe CAFE", "北京", "καλημερα", "서울", "タワー", 'NOT "zoë* AND (x:', "", '*"^-');
    expect(found[0]).toBe('"memory/a.md", lines 4 to 5:\n> # Tuesday\n> Met Zoë at the cafés.');
    expect(found.slice(1).map((text) => text.split(",")[0])).toEqual([
      '"notes/b.md"',
      '"c.md"',
      '"c.md"',
      '"c.md"',
      '"memory/a.md"',
      "Nothing has those words.",
      "Nothing has those words.",
    ]);
    h.put({ "memory/a.md": "# Monday\nNothing.\n\n# Tuesday\nMet Abë at the cafés.\n" });
    rmSync(h.path("notes/b.md"));
    expect(await search("zoe 北京", "abe")).toEqual(["Nothing has those words.", expect.stringContaining("Abë")]);
  });
});

describe("policy on the workspace's tools", () => {
  const [FILES, MEMORY] = [ALL_TOOLS.slice(0, 3), ALL_TOOLS.slice(3)];

  it("is that of any tool, and only a sender's or a chat's own alsoAllow lends them", async () => {
    const h = await startWithFiles();
    const granting = (key) => ({ toolsBySender: { [key]: { alsoAllow: ["group:fs"] } } });
    const cases = [
      [{ profile: "coding" }, "boss", ALL_TOOLS],
      [{ profile: "messaging" }, "boss", []],
      [{ profile: "minimal", alsoAllow: ["group:memory"] }, "boss", MEMORY],
      [{ allow: ["group:openclaw"] }, "boss", MEMORY],
      [{ deny: ["memory_*", "write"] }, "boss", ["read", "edit"]],
      [{ toolsBySender: { "id:boss": { deny: ["group:fs"] } } }, "boss", MEMORY],
      [{ alsoAllow: ["group:fs"] }, "friend", []],
      [granting("id:friend"), "friend", FILES],
      [granting("name:friend"), "friend", []],
      [granting("*"), "guest", []],
    ];
    const offered = [];
    for (const [tools, id] of cases) {
      await h.reload({ ...h.config, tools });
      await h.dm("hi", { from: id, sender: { id, name: id } });
      offered.push([tools, id, toolsOf(h.last())]);
    }
    expect(offered).toEqual(cases);
  });

  it("lets nobody but an owner change the instructions", async () => {
    const h = await startWithFiles({}, { tools: { toolsBySender: { "id:friend": { alsoAllow: ["write"] } } } });
    const calls = ["soul.md", "MEMORY.md", "list.md"].map((path) => ["write", { path, content: "x" }]);
    expect((await h.calls(calls, { from: "friend" })).join()).toMatch(/only an owner can.*is private.*Created/);
    expect(await h.call(...calls[0], ROOM)).toBe('Created "soul.md".');
  });

  it("has a write wait for approval, through a restart", async () => {
    const h = await startWithFiles({ "MEMORY.md": "old" }, { tools: { askUnlessReadOnly: true } });
    expect(await h.call("read", { path: "MEMORY.md" })).toBe("old");
    h.model.queue({ calls: [{ name: "write", args: { path: "MEMORY.md", content: "new" } }] });
    await h.say("remember");
    await h.restart();
    expect(h.text("MEMORY.md")).toBe("old");
    await h.say(
      h.channel
        .texts("boss")
        .join()
        .match(/\/approve \w+/)[0],
    );
    expect(h.text("MEMORY.md")).toBe("new");
  });

  it("leaves a plugin's tool of the same name to everyone who had it", async () => {
    const config = { memory: { search: { enabled: false } } };
    const h = await startWithFiles({}, config, { tools: [createTool("read"), createTool("memory_search")] });
    for (const from of ["boss", "guest"])
      expect(
        await h.calls(
          [
            ["read", {}],
            ["memory_search", {}],
          ],
          { from },
        ),
      ).toEqual(["read is done", "memory_search is done"]);
  });
});
