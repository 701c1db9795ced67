import { describe, expect, it } from "vitest";
import { createHold, newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createEchoInstall, createTelegramInstall, until } from "../support/process.ts";

const ana = user(7);

async function start(messages = {}) {
  const rig = await createEchoInstall({ messages });
  let gateway = await rig.gateway();
  return {
    ...rig,
    confirmed: () => until(() => rig.telegram.unconfirmed() === 0),

    /** Restarts, and returns every reply up to that of one more message, which shows that the chat is not stuck. */
    async restart(signal, expected, mend = () => {}) {
      await gateway.kill(signal);
      mend();
      gateway = await rig.gateway();
      await until(() => rig.telegram.sent.length >= expected);
      rig.telegram.dm(ana, "still there?");
      await until(() => rig.texts(ana.id).at(-1) === "re: still there?");
      return rig.texts(ana.id).slice(0, -1);
    },
  };
}

describe.each(["SIGKILL", "SIGTERM"])("after %s", (signal) => {
  it("a held turn and the nine behind it are answered in order, once", async () => {
    const rig = await start();
    const texts = Array.from({ length: 10 }, (_, index) => `m${index}`);
    await rig.holdTurn(ana, texts[0]);
    for (const text of texts.slice(1)) rig.telegram.dm(ana, text);
    await rig.confirmed();
    expect(await rig.restart(signal, 10)).toEqual(texts.map((text) => `re: ${text}`));
  });
});

describe("after SIGKILL", () => {
  it("texts inside their debounce window make one turn", async () => {
    const rig = await start({ inbound: { debounceMs: 3000 } });
    rig.telegram.dm(ana, "a");
    rig.telegram.dm(ana, "b");
    await rig.confirmed();
    expect(await rig.restart("SIGKILL", 1)).toEqual(["re: a\nb"]);
  });

  it.each([
    ["never took effect is made again", "before", ["re: a"]],
    ["took effect unrecorded is repeated once", "after", ["re: a", "re: a"]],
  ])("a send that %s, without another model call", async (_, hang, replies) => {
    const rig = await start();
    const mend = rig.telegram.fail("sendMessage", { hang, times: Infinity });
    rig.telegram.dm(ana, "a");
    await until(() => rig.telegram.calls.some(({ status }) => status === "hung"));
    expect(await rig.restart("SIGKILL", replies.length, mend)).toEqual(replies);
    expect(rig.model.requests.map(({ body }) => newText(body))).toEqual(["a", "still there?"]);
  });
});

describe("on SIGTERM", () => {
  it("a run that is nearly done is finished and delivered before the process ends", async () => {
    const { telegram, model, texts, ...install } = await createTelegramInstall();
    const hold = createHold();
    model.script = () => hold.promise;
    const gateway = await install.gateway();
    telegram.dm(ana, "a");
    await until(() => model.requests.length > 0);

    gateway.child.kill("SIGTERM");
    await until(() => gateway.stderr.includes("stopping on SIGTERM"));
    hold.release("just in time");
    expect(await gateway.ended).toBe(0);
    expect(texts(ana.id)).toEqual(["just in time"]);
  });
});
