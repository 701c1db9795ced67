import { describe, expect, it } from "vitest";
import { sleep } from "../../../src/clock.ts";
import { failuresIn } from "../../../src/operator/failures.ts";
import { markRunning } from "../../../storage/running-mark.ts";
import { startGateway } from "../../support/harness.ts";
import { newTexts } from "../../support/scripted-model.ts";
import { calling } from "../../support/tools.ts";

const APART = { session: { dmScope: "per-peer" } };
const never = () => new Promise(() => {});
const kill = (h) => h.restart({ meanwhile: () => markRunning(h.stateDir) });
/** A run that is under suspicion goes on after a pause. */
const die = (h) => kill(h).then(() => h.advance(2000));

async function times(count, act) {
  for (let done = 0; done < count; done++) await act();
}

/** A tool whose call never returns, as if it had taken the process with it. */
function deadlyTool(effect) {
  const tool = { name: "deadly", effect, origin: "plugin", description: "", inputSchema: { type: "object" }, calls: 0 };
  return Object.assign(tool, { execute: () => (tool.calls++, never()) });
}

describe("a turn during which the process keeps dying", () => {
  it.each(["readOnly", "unknown"])("in a %s tool is set aside at the seventh death, with a notice", async (effect) => {
    const tool = deadlyTool(effect);
    const h = await startGateway({ messages: { queue: { mode: "followup" } } }, { tools: [tool] });
    h.model.script = (request) => (newTexts(request).includes("next") ? "re: next" : calling("deadly"));
    const messages = [await h.dm("poison"), await h.dm("next")];
    await times(7, () => die(h));
    await h.advance(500);
    expect([tool.calls, messages.map((message) => h.fate(message))]).toEqual([7, ["set_aside", "answered"]]);
    expect(h.channel.texts()).toEqual([expect.stringContaining("gave up"), "re: next"]);
    expect(failuresIn([h.store()], 9)).toMatchObject([
      { kind: "set_aside", reason: expect.stringMatching(/died 7 times/) },
    ]);
  });

  it("does not take a slow turn beside it along, nor hold up a new one", async () => {
    const h = await startGateway(APART);
    const { script } = h.model;
    let [deaths, isDying] = [0, false];
    h.model.script = (request) => {
      const [text] = newTexts(request);
      if (text === "new") return script(request);
      isDying ||= text === "poison";
      return text === "poison" ? never() : sleep(h.clock, 20_000, request.signal).then(() => "done");
    };
    const play = (seconds) =>
      times(seconds, async () => {
        await h.advance(1000);
        if (!isDying) return;
        [deaths, isDying] = [deaths + 1, false];
        await kill(h);
      });
    const [poison, slow] = [await h.dm("poison", { from: "a" }), await h.dm("slow", { from: "b" })];
    await play(12);
    expect([h.state("agent:main:direct:a"), h.state("agent:main:direct:b")]).toEqual(["suspended", "running"]);
    expect(h.fate(await h.dm("new", { from: "c" }))).toBe("answered");
    await play(60);
    expect([deaths, h.fate(poison), h.fate(slow)]).toEqual([7, "set_aside", "answered"]);
  });
});

describe("a turn goes on", () => {
  it.each([
    ["six kills", 6, die],
    ["any number of orderly stops", 10, (h) => h.restart()],
  ])("after %s in one step", async (_, count, restart) => {
    const h = await startGateway();
    h.model.queue(...Array.from({ length: count }, () => never));
    const message = await h.dm("hi");
    await times(count, () => restart(h));
    expect([h.fate(message), h.channel.texts()]).toEqual(["answered", ["re: hi"]]);
  });

  it("after any number of kills in quick succession", async () => {
    const h = await startGateway();
    h.model.queue(never, never, never);
    const message = await h.dm("hi");
    await times(20, () => kill(h));
    await h.advance(2000);
    expect([h.fate(message), h.model.requests.length]).toEqual(["answered", 4]);
  });

  it("after six kills in each of its steps", async () => {
    const h = await startGateway();
    const six = Array.from({ length: 6 }, () => never);
    h.model.queue(...six, calling("missing"), ...six, "done");
    const message = await h.dm("hi");
    await times(12, () => die(h));
    expect(h.fate(message)).toBe("answered");
  });
});
