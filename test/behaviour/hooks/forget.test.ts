import { expect, it } from "vitest";
import { ADA, BOB, start, WORD } from "../deletion/support.ts";

it("forget blanks a person's words in a hook's reason and notice for somebody else", async () => {
  const beforeSend = ({ text }) => ({ refuse: `it says ${text}`, notice: `I may not say ${text}.` });
  const h = await start({}, { hooks: [{ key: "hooks", hooks: { beforeSend } }] });
  await h.chat(ADA, `my password is ${WORD}`);
  h.model.queue(WORD);
  const question = await h.ask(BOB, "what is it?");
  expect(h.verdict(question).reason).toBe(`it says ${WORD}`);
  await h.forget();
  expect(h.verdict(question)).toMatchObject({ fate: "refused", reason: "it says _________", key: "hooks.beforeSend" });
  expect(h.residue()).toEqual([]);
});
