import { expect, it } from "vitest";
import { typeErrors } from "./published-types.ts";

it("finds a field that is made up, missing or of the wrong type, and nothing in a sound sample", async () => {
  const type = 'import("grammy/types").User';
  const sound = { id: 1, is_bot: false, first_name: "Ana" };
  const values = [sound, { ...sound, nick: "ana" }, { id: 1, is_bot: false }, { ...sound, id: "1" }];

  const errors = await typeErrors(values.map((value) => ({ type, value })));

  expect(errors).toEqual([
    expect.stringMatching(/nick.* does not exist/),
    expect.stringMatching(/first_name.* is missing/),
    expect.stringMatching(/'string' is not assignable to type 'number'/),
  ]);
});
