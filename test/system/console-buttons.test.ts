import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { createTelegramInstall } from "../support/process.ts";

const openConsole = useBrowser();

it("shows buttons after a reload, takes one press, and shows them as used in every tab", async () => {
  const args = { action: "send", message: "**注意：**which one for __init__.py?", buttons: ["Tea", "<b>Coffee</b>"] };
  const replies = [{ toolCalls: [{ name: "message", args }] }, "NO_REPLY", "Coming up."];
  const { model, ...install } = await createTelegramInstall({}, () => replies.shift());
  const gateway = await install.gateway();
  const [one, two] = [await openConsole(gateway.link), await openConsole(gateway.link)];
  const choices = ({ page }) => page.getByRole("group", { name: "which one" });

  await one.say("A drink, please");
  await texts(choices(two).getByRole("button")).toEqual(args.buttons);
  await one.page.reload();
  await texts(one.transcript).toContain("注意：which one for __init__.py?");
  await one.button("<b>Coffee</b>").dblclick();
  await texts(two.transcript.last()).toEqual(["Coming up."]);
  await two.button("Tea").click({ force: true });
  await one.page.reload();

  for (const tab of [one, two]) {
    await texts(choices(tab).getByRole("button", { pressed: true })).toEqual(["<b>Coffee</b>"]);
    await texts(choices(tab).getByRole("button", { disabled: true })).toEqual(args.buttons);
    await texts(tab.page.locator(".said > p")).toEqual(["A drink, please", "<b>Coffee</b>"]);
    expect(tab.complaints).toEqual([]);
  }
  expect(model.requests).toHaveLength(3);
});
