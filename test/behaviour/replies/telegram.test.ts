import { describe, expect, it, onTestFinished } from "vitest";
import { telegram } from "../../../channels/telegram/definition.ts";
import { startTelegram, user } from "../../support/fake-telegram.ts";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool } from "../../support/tools.ts";
import { dictate, onChannel } from "./support.ts";

/** The gateway with the real adapter. `ask` resolves once the model has the message. */
async function startBot(settings = {}, options = {}) {
  const api = await startTelegram();
  onTestFinished(api.close);
  const config = onChannel({ botToken: api.token, apiRoot: api.url, ...settings }, {}, "telegram");
  const h = await startGateway(config, { channels: [{ id: "telegram", definition: telegram }], ...options });
  return {
    h,
    api,
    async ask(text) {
      api.dm(user(11), text);
      await expect.poll(() => h.model.requests).not.toEqual([]);
      await h.settle();
    },
    shown: () => api.sent.filter(({ deleted }) => !deleted).map(({ message }) => message.text),
    writes: () => api.calls.map(({ method }) => method).filter((method) => /Message/.test(method)),
  };
}

describe("on Telegram", () => {
  it("a chunk whose markup is rejected is the only one sent again, as plain text", async () => {
    const { h, api, ask } = await startBot({ textChunkLimit: 20 });
    const description = "Bad Request: can't parse entities: Unsupported start tag";
    api.fail("sendMessage", { status: 400, description, when: ({ text }) => text.includes("two") });
    h.model.queue("**one** one\n\n**two** < 3\n\n**six** six");
    await ask("count");
    await expect.poll(h.fates).toEqual(["answered"]);
    expect(api.callsOf("sendMessage").map(({ params, status }) => [params.text, params.parse_mode, status])).toEqual([
      ["<b>one</b> one", "HTML", 200],
      ["<b>two</b> &lt; 3", "HTML", 400],
      ["two < 3", undefined, 200],
      ["<b>six</b> six", "HTML", 200],
    ]);
  });

  it("streamed reasoning is a draft that is deleted after the final", async () => {
    const { h, ask, shown, writes } = await startBot();
    const reply = dictate(h);
    await ask("/reasoning stream well?");
    await reply.think("Is <b> *so*?");
    await expect.poll(shown).toEqual(["Thinking: Is <b> *so*?"]);
    await reply.think(" Yes.");
    await expect.poll(() => h.advance(100).then(shown)).toEqual(["Thinking: Is <b> *so*? Yes."]);
    await reply.write("It is.");
    await reply.finish();
    await expect.poll(shown).toEqual(["It is."]);
    expect(writes()).toEqual(["sendMessage", "editMessageText", "sendMessage", "deleteMessage"]);
  });

  it("reasoning that is on stays", async () => {
    const { h, ask, shown } = await startBot();
    h.model.queue({ thinking: "Hmm.", text: "It is." });
    await ask("/reasoning on well?");
    await expect.poll(h.fates).toEqual(["answered"]);
    expect(shown()).toEqual(["Thinking\n\nHmm.", "It is."]);
  });

  it("a slow tool shows a progress draft by default, and typing", async () => {
    const search = createTool("web_search");
    const { h, api, ask, shown, writes } = await startBot({}, { tools: [search] });
    const hold = search.hold();
    h.model.queue({ text: "A note.", ...calling("web_search") }, "Found it.");
    await ask("find it");
    await h.advance(1500);
    await expect.poll(shown).toEqual(["Running web_search"]);
    // The draft has taken typing down, so it is shown again.
    await expect.poll(() => api.callsOf("sendChatAction")).toHaveLength(2);
    hold.release();
    await expect.poll(shown).toEqual(["Found it."]);
    expect(writes()).toEqual(["sendMessage", "sendMessage", "deleteMessage"]);
    expect(api.callsOf("sendChatAction")).toMatchObject(Array(2).fill({ params: { chat_id: 11, action: "typing" } }));
  });

  it("a partial preview that already shows the final is left as it is", async () => {
    const { h, api, ask, shown } = await startBot({ streaming: { mode: "partial" } });
    const reply = dictate(h);
    await ask("well?");
    await reply.write("**It** is 1");
    await expect.poll(shown).toEqual(["It is 1"]);
    await reply.finish();
    await expect.poll(h.fates).toEqual(["answered"]);
    expect(api.sent).toMatchObject([{ text: "It is 1", deleted: false }]);
  });
});
