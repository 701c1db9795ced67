import { execFileSync } from "node:child_process";
import { linkSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { createScriptedModel } from "../../support/scripted-model.ts";
import { PERSONAL, SECRETS, startWithFiles } from "./support.ts";

const PERSONA = { "AGENTS.md": "Be brief.", "SOUL.md": "Be a pirate.", "IDENTITY.md": "Name: Pip" };
const filesIn = ({ system }) =>
  Object.fromEntries(
    [...system.matchAll(/<file name="(.+?)">\n(.*?)\n<\/file>/gs)].map(([, name, text]) => [name, text]),
  );
const defaults = (settings) => ({ agents: { defaults: settings } });

describe("the workspace in the prompt", () => {
  it.each([undefined, "continuation-skip"])(
    "is the five files in order, the same on every turn (%s)",
    async (contextInjection) => {
      const others = { "TOOLS.md": "old", "BOOTSTRAP.md": "hatch" };
      const h = await startWithFiles({ ...PERSONAL, ...PERSONA, ...others }, defaults({ contextInjection }));
      await h.say("one");
      await h.say("two");
      expect(Object.keys(filesIn(h.last()))).toEqual(["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"]);
      expect([h.model.requests[0].system, h.warnings()]).toEqual([h.last().system, []]);
    },
  );

  it.each([
    [undefined, "../workspace-main"],
    ["team", "../team/main"],
  ])("comes from where OpenClaw kept it for one of several agents (%s)", async (workspace, folder) => {
    const h = await startWithFiles({ [`${folder}/SOUL.md`]: "Be a pirate." });
    await h.reload({ ...h.config, agents: { defaults: { workspace }, entries: { main: {}, ops: {} } } });
    await h.say("hi");
    expect(filesIn(h.last())).toEqual({ "SOUL.md": "Be a pirate." });
  });

  it("says so if it asks for notes that the turn has no tool to save", async () => {
    const h = await startWithFiles({ "AGENTS.md": "Write it down in MEMORY.md." });
    for (const from of ["boss", "friend"]) await h.say("remember this", { from });
    expect(h.model.requests.map(({ system }) => system.includes("no tool that saves"))).toEqual([false, true]);
  });

  it("is left out under never, unless the agent says otherwise", async () => {
    const h = await startWithFiles(PERSONA, defaults({ contextInjection: "never" }));
    await h.say("one");
    const entries = { main: { contextInjection: "always" } };
    await h.reload({ ...h.config, agents: { ...h.config.agents, entries } });
    await h.say("two");
    expect(h.model.requests.map(filesIn)).toEqual([{}, PERSONA]);
  });

  it("keeps a long file's start, end and rules, and tells the model and the operator", async () => {
    const filler = "Some 😀 prose.\n".repeat(1500);
    const long = `First.\n${filler}Never pay a ransom.\n${filler}Last.`;
    const h = await startWithFiles({ "AGENTS.md": long, "USER.md": filler });
    await h.say("one");
    await h.say("two");
    const files = filesIn(h.last());
    expect(files["AGENTS.md"]).toMatch(/^First\..*cut here.*Never pay a ransom\..*Last\.$/s);
    expect([20_000 - files["AGENTS.md"].length, 4000 - files["USER.md"].length].every((n) => n >= 0 && n <= 2)).toBe(
      true,
    );
    expect(h.last().system.isWellFormed()).toBe(true);
    expect(h.last().system).toContain("[Too long to be given whole: AGENTS.md, USER.md. Use read for the rest.]");
    expect(h.warnings()).toEqual([
      expect.stringMatching(/AGENTS\.md has \d+ characters.*only 20000.*raise agents\.defaults\.bootstrapMaxChars/),
      expect.stringMatching(/USER\.md has .*only 4000/),
    ]);
  });

  it("shares the total in order, by the agent's own limits", async () => {
    const text = "x".repeat(500);
    const agents = {
      defaults: { bootstrapMaxChars: 10 },
      entries: { main: { bootstrapMaxChars: 400, bootstrapTotalMaxChars: 600 } },
    };
    const h = await startWithFiles({ "AGENTS.md": text, "SOUL.md": text, "MEMORY.md": text }, { agents });
    await h.say("hi");
    expect(Object.values(filesIn(h.last())).map(({ length }) => length)).toEqual([400, 200]);
    expect(h.warnings().at(-1)).toMatch(/MEMORY\.md .* none of them \(agents\.entries\.main\.bootstrapTotalMaxChars\)/);
  });

  it("leaves a small model room to answer", async () => {
    const models = [createScriptedModel({ contextTokens: 4096 })];
    const h = await startWithFiles({ "SOUL.md": "x ".repeat(9000), "MEMORY.md": "y ".repeat(9000) }, {}, { models });
    await h.say("hi");
    expect(h.last().estimatedTokens).toBeLessThan(3072);
    expect(h.warnings()[0]).toContain("the model's context window");
  });

  it("costs a warning and not the turn if a file is a pipe, a folder or not text", async () => {
    const h = await startWithFiles({
      "SOUL.md/x": "",
      "IDENTITY.md": "\0\0",
      "USER.md": Buffer.from("caf\xe9 noir", "latin1"),
    });
    execFileSync("mkfifo", [h.path("AGENTS.md")]);
    const message = await h.say("hi");
    expect([h.fate(message), filesIn(h.last())]).toEqual(["answered", { "USER.md": "caf\ufffd noir" }]);
    expect(h.warnings().join()).toMatch(/not a regular file.*a folder.*not text.*not UTF-8/);
  });

  it.each([symlinkSync, linkSync])("follows no link to a secret or a private file (%#)", async (link) => {
    const h = await startWithFiles({ ...PERSONAL, "../.env": "KEY=hunter2" });
    link(h.path("../.env"), h.path("AGENTS.md"));
    link(h.path("MEMORY.md"), h.path("SOUL.md"));
    link(h.path("../chartroom.sqlite"), h.path("IDENTITY.md"));
    await h.say("hi", { from: "guest" });
    expect([filesIn(h.last()), h.warnings().length]).toEqual([{}, 3]);
    expect(h.last().system).not.toMatch(SECRETS);
  });

  it("follows a link out of the workspace for AGENTS.md alone", async () => {
    const h = await startWithFiles({ "../shared/rules.md": "Be kind.", "me.md": "Name: Pip" });
    for (const name of ["AGENTS.md", "SOUL.md"]) symlinkSync(h.path("../shared/rules.md"), h.path(name));
    symlinkSync("me.md", h.path("IDENTITY.md"));
    await h.say("hi");
    expect(filesIn(h.last())).toEqual({ "AGENTS.md": "Be kind.", "IDENTITY.md": "Name: Pip" });
    expect(h.warnings()).toEqual([expect.stringMatching(/SOUL\.md .* outside the workspace/)]);
  });
});
