import { expect, it } from "vitest";
import { startExample } from "../start.ts";

const start = () => startExample(new URL("chartroom.json5", import.meta.url));
const mentioning = (room: string) => ({ from: "1001", room, mentions: { bot: true } });

it.each([
  ["a direct message", { from: "1002" }, ["agent:helper:telegram:direct:1002"]],
  ["the office", mentioning("-100100"), ["agent:helper:telegram:group:-100100"]],
  ["drafts", mentioning("-100200"), ["agent:writer:telegram:group:-100200"]],
  ["reviews", mentioning("-100300"), ["agent:critic:telegram:group:-100300", "agent:writer:telegram:group:-100300"]],
])("has the right agents answer in %s", async (_, where, sessions) => {
  const { gateway, telegram, clock } = await start();
  await telegram.write("have a look", where);
  await clock.advance(1000);
  const answered = (await gateway.why()).filter(({ fate }) => fate === "answered");
  expect(answered.map(({ sessionKey }) => sessionKey).sort()).toEqual(sessions);
});

it("runs the stand-up without a model", async () => {
  const { telegram, model, clock } = await start();
  for (const text of ["Done: the hull", "Done: the hull. Next: the mast"]) {
    await telegram.write(text, { from: "1001", room: "-100100", threadId: "7" });
    await clock.advance(1000);
  }
  expect(telegram.texts()).toEqual(['Please add "next:".', "Thanks!"]);
  expect(model.requests).toEqual([]);
});
