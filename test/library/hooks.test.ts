import { describe, expect, it } from "vitest";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";
import { calling, createTool } from "../support/tools.ts";

const config = { channels: { test: OPEN } };
const PLUGIN = `export default ({ word }) => ({
  hooks: { async beforeTurn({ text }) { if (text.includes(word)) return { refuse: "it says " + word, notice: "No **" + word + "**." }; } },
});`;

describe("hooks", () => {
  it("are asked in the order of the config's plugins and then the program's, until one refuses", async () => {
    const home = createHome({ "words.mjs": PLUGIN });
    const modules = ["one", "two"].map((word) => ({ module: "./words.mjs", options: { word } }));
    const own = [];
    const hooks = { beforeTurn: ({ text }) => void own.push(text) };
    const gateway = await home.start({ config: { ...config, plugins: { modules } }, hooks });
    for (const text of ["two one", "two", "three"]) await home.ask(text);
    expect([home.channel.texts(), own]).toEqual([["No one.", "No two.", "re: three"], ["three"]]);
    expect((await gateway.why()).slice(0, 2)).toMatchObject([
      { fate: "refused", reason: "it says one", key: "plugins.modules[0].beforeTurn" },
      { fate: "refused", reason: "it says two", key: "plugins.modules[1].beforeTurn" },
    ]);
  });

  describe.each(["beforeTurn", "beforeTool", "beforeSend"])("%s", (name) => {
    it("refuses if it throws, rejects, hangs or returns nonsense", async () => {
      const [home, tool] = [createHome(), createTool("write")];
      const hooks = { timeoutSeconds: 2, [name]() {} };
      const gateway = await home.start({ config, hooks, tools: [tool] });
      home.model.script = () => (name === "beforeTool" ? calling("write") : "The answer.");
      const faults = [
        [() => JSON.parse("{"), "JSON"],
        [() => Promise.reject(new Error("the service is down")), "the service is down"],
        [() => new Promise(() => {}), "it did not answer within 2 s"],
        ...[true, false, "no", { refuse: "" }, { reason: "x" }].map((answer) => [() => answer, "it returned neither"]),
      ];
      for (const [hook, words] of faults) {
        hooks[name] = hook;
        await home.ask("hello");
        await home.clock.advance(2000);
        const { fate, reason } = (await gateway.why()).at(-1);
        expect([fate, reason]).toEqual([
          "refused",
          expect.stringMatching(`^a ${name} hook failed: .*${String(words)}`),
        ]);
      }
      expect(home.channel.texts()).toEqual(faults.map(() => expect.stringContaining("Something went wrong")));
      expect([home.logged("hook failed").length, tool.calls]).toEqual([faults.length, []]);
    });
  });

  it("judge a turn that the program starts, and tell no chat of it", async () => {
    const home = createHome();
    const gateway = await home.start({
      config,
      hooks: { beforeTurn: ({ origin }) => ({ refuse: `from the ${origin}` }) },
    });
    const turn = await home.settled(gateway.startTurn({ text: "hello", channel: "test", to: "1" }));
    expect(await turn.result()).toMatchObject({ fate: "refused", reason: "from the operator", reply: "" });
    expect(home.channel.texts()).toEqual([]);
  });

  it.each([
    [{ beforeReply() {} }, 'hooks: Unrecognized key: "beforeReply"'],
    [{ beforeTurn: "no" }, "hooks.beforeTurn: expected a function"],
    [{ timeoutSeconds: 0 }, "hooks.timeoutSeconds: "],
  ])("that are malformed stop start-up: %o", async (hooks, problem) => {
    await expect(createHome().start({ config, hooks })).rejects.toThrow(problem);
  });
});
