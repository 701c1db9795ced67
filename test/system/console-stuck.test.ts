import { expect, it } from "vitest";
import { texts, useBrowser } from "../support/browser.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall } from "../support/process.ts";

const openConsole = useBrowser();

it("shows sends that get 502 while polling works, and says how many deliveries are not listed", async () => {
  const { telegram, ...install } = await createTelegramInstall();
  const { page, complaints, goTo, panel } = await openConsole((await install.gateway()).link);
  telegram.fail("sendMessage", { status: 502, times: Infinity });
  for (let id = 1; id <= 53; id++) telegram.dm(user(id), "ping");

  await goTo("Channels");
  const stuck = panel("Channel health").locator(".stuck");
  await texts(stuck).toEqual([expect.stringMatching(/telegram[^]*53 messages wait to be sent[^]*502[^]*stuck/)]);
  await texts(
    page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Channels" }).locator(".badge"),
  ).toEqual(["1"]);

  await page.getByRole("link", { name: "See the deliveries" }).click();
  await texts(panel("Actors").locator("footer")).toEqual(["3 more are not listed, 3 of them stuck."]);
  await texts(panel("Actors").locator(".stuck")).toEqual(
    Array(50).fill(expect.stringMatching(/502[^]*(waiting|parked|sending)$/)),
  );
  expect(complaints).toEqual([]);
});
