import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { createHome } from "../../support/embedded.ts";
import { OPEN } from "../../support/harness.ts";

const FILE = "chartroom.json5";
const prefixed = (responsePrefix, rest = {}) => ({ channels: { test: OPEN }, messages: { responsePrefix }, ...rest });

async function running(files = { [FILE]: prefixed("[old]") }, options) {
  const home = createHome(files);
  const gateway = await home.start(options);
  const untilLogged = (text, times = 1) => expect.poll(() => home.logged(text)).toHaveLength(times);
  return { ...home, gateway, untilLogged, applied: (times) => untilLogged("the new config is in force", times) };
}

describe("saving the config", () => {
  it("applies it to the next message", async () => {
    const home = await running();
    expect(await home.ask("a")).toEqual(["[old] re: a"]);
    home.save(FILE, `\uFEFF// mine\r\n${JSON.stringify(prefixed("[new]"))}\r\n`);
    await home.applied();
    expect(await home.ask("b")).toEqual(["[new] re: b"]);
  });

  it("works by a rename, time after time", async () => {
    const home = await running();
    for (const round of [1, 2, 3]) {
      home.save("draft", prefixed(`[${round}]`));
      renameSync(home.path("draft"), home.path(FILE));
      await home.applied(round);
      expect(await home.ask("a")).toEqual([`[${round}] re: a`]);
    }
  });

  it("works by pointing a linked folder elsewhere, as a mounted volume does", async () => {
    const home = createHome({ "v1/bot.json5": prefixed("[old]"), "v2/bot.json5": prefixed("[new]") });
    symlinkSync("v1", home.path("current"));
    await home.start({ configFile: home.path("current/bot.json5") });
    symlinkSync("v2", home.path("next"));
    renameSync(home.path("next"), home.path("current"));
    await expect.poll(() => home.logged("is in force")).toHaveLength(1);
    expect(await home.ask("a")).toEqual(["[new] re: a"]);
  });

  it("follows included files, also one that was added later", async () => {
    const home = await running();
    home.save("messages.json5", { responsePrefix: "[one]" });
    home.save(FILE, { ...prefixed(), messages: { $include: "messages.json5" } });
    await home.applied(1);
    home.save("messages.json5", { responsePrefix: "[two]" });
    await home.applied(2);
    expect(await home.ask("a")).toEqual(["[two] re: a"]);
  });

  it("follows .env", async () => {
    const home = await running({ [FILE]: prefixed("${TAG}"), ".env": "TAG=[old]" });
    home.save(".env", "TAG=[new]");
    await home.applied();
    expect(await home.ask("a")).toEqual(["[new] re: a"]);
  });

  it("takes up a file that did not exist at the start", async () => {
    const home = await running({});
    home.save(FILE, prefixed("[new]"));
    await home.applied();
    expect(await home.ask("a")).toEqual(["[new] re: a"]);
  });

  it("names what takes a restart, keeps listening as before, and applies the rest", async () => {
    const auth = { token: "the-first-token" };
    const home = await running({ [FILE]: prefixed("[old]", { gateway: { auth } }) }, { port: 0 });
    home.save(FILE, prefixed("[new]", { gateway: { port: 1, bind: "auto", auth: { mode: "none" } } }));
    await home.untilLogged("take a restart");
    expect(home.logged("take a restart")[0].split(/[:,] /).slice(1).sort()).toEqual([
      "gateway.auth",
      "gateway.bind",
      "gateway.port",
    ]);
    expect((await fetch(`${home.gateway.url}/api/sessions`)).status).toBe(401);
    expect(await home.ask("a")).toEqual(["[new] re: a"]);
  });

  it("masks a new credential in the log", async () => {
    const home = await running();
    home.save(FILE, prefixed("[new]", { models: { providers: { own: { apiKey: "a-fresh-credential" } } } }));
    await home.applied();
    home.model.queue(() => Promise.reject(new Error("refused a-fresh-credential")));
    await home.ask("a");
    expect(home.logged("a model call failed")).toEqual(["a model call failed: refused [redacted]"]);
  });
});

describe("a config that is not valid", () => {
  it.each([
    ["a wrong value", { ...prefixed("[new]"), session: { dmScope: 7 } }, /chartroom\.json5: session\.dmScope: /],
    ["a half-written file", '{ messages: { responsePrefix: "[ne', /chartroom\.json5.*1:35/],
    ["an emptied file", "", /chartroom\.json5: /],
    ["a misspelt restriction", { channels: { test: { dmPolcy: "disabled" } } }, /channels\.test\.dmPolcy: /],
  ])("is named in the log and leaves the last good one in force: %s", async (_, content, problem) => {
    const home = await running();
    home.save(FILE, content);
    await home.untilLogged("The last good config stays in force");
    expect(home.logged("last good")[0]).toMatch(problem);
    expect(await home.ask("a")).toEqual(["[old] re: a"]);

    home.save(FILE, prefixed("[mended]"));
    await home.applied();
    expect(await home.ask("b")).toEqual(["[mended] re: b"]);
    expect(home.logged("last good")).toHaveLength(1);
  });

  it("is no wish for the defaults when the file is deleted", async () => {
    const home = await running();
    rmSync(home.path(FILE));
    await home.untilLogged("does not exist any more");
    expect(await home.ask("a")).toEqual(["[old] re: a"]);
  });

  it("is applied once the file that only it includes is there", async () => {
    const home = await running();
    home.save(FILE, { ...prefixed(), messages: { $include: "later.json5" } });
    await home.untilLogged("later.json5");
    home.save("later.json5", { responsePrefix: "[new]" });
    await home.applied();
    expect(await home.ask("a")).toEqual(["[new] re: a"]);
  });

  it("changes nothing if a new agent's database cannot be opened", async () => {
    const home = await running();
    mkdirSync(home.path("agents/work/agent/chartroom-agent.sqlite"), { recursive: true });
    home.save(FILE, prefixed("[new]", { agents: { entries: { work: {} } } }));
    await home.untilLogged("last good");
    expect(await home.ask("a")).toEqual(["[old] re: a"]);
  });
});

describe('gateway.reload.mode: "off"', () => {
  const off = { gateway: { reload: { mode: "off" } } };

  it("leaves a saved file alone", async () => {
    const [fixed, followed] = [await running({ [FILE]: prefixed("[old]", off) }), await running()];
    fixed.save(FILE, prefixed("[new]"));
    // Two rounds of a gateway that does follow its file are time enough.
    for (const round of [1, 2]) {
      followed.save(FILE, prefixed(`[${round}]`));
      await followed.applied(round);
    }
    expect(await fixed.ask("a")).toEqual(["[old] re: a"]);
  });

  it("holds from the save that sets it", async () => {
    const home = await running();
    home.save(FILE, prefixed("[new]", off));
    await home.untilLogged("take a restart");
    expect(await home.ask("a")).toEqual(["[old] re: a"]);
  });
});
