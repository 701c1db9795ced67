import { expect, it } from "vitest";
import { user } from "../support/fake-telegram.ts";
import { sample } from "../support/files.ts";
import { createTelegramInstall, until } from "../support/process.ts";

it("the built gateway reads a PDF, a HEIC photo and UTF-16 text", async () => {
  const { telegram, model, ...rig } = await createTelegramInstall();
  await rig.gateway();
  const files = [sample("report.pdf"), sample("photo.heic"), Buffer.from("\ufeffGrüße", "utf16le")];
  for (const [index, file] of files.entries())
    telegram.dm(user(index + 1), "read this", telegram.document(file, "a.bin", "application/octet-stream"));
  await until(() => telegram.sent.length === files.length);
  const sent = JSON.stringify(model.requests.map(({ body }) => body.messages));
  expect(["> Quarterly report", "data:image/jpeg;base64,", "> Grüße"].filter((each) => !sent.includes(each))).toEqual(
    [],
  );
});
