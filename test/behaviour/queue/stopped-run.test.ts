import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { dictate, onChannel } from "../replies/support.ts";

const ENDINGS = [
  ["/stop", "Stopped."],
  ["/queue interrupt never mind", "re: never mind"],
];

// A run is signalled only once its stop has committed, so until then it can still ask to post.
describe("a run whose stop is not yet committed", () => {
  it.each(ENDINGS)("posts no reasoning after %s", async (text, answer) => {
    const h = await startGateway(onChannel({ streaming: { block: { enabled: true } } }, { reasoningDefault: "on" }));
    const reply = dictate(h);
    await h.dm("first");
    await reply.think("Let me see.");

    const stopping = h.dm(text);
    expect(h.model.requests[0].signal.aborted).toBe(false);
    // The first text sends the reasoning on its way.
    await reply.write("Well, ");
    await stopping;
    await h.advance(60_000);
    expect(h.channel.texts()).toEqual([answer]);
  });
});
