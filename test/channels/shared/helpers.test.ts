import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readCredential, readOptionalCredential } from "../../../channels/shared/credentials.ts";
import { download, platformUrl } from "../../../channels/shared/download.ts";
import { statusError } from "../../../channels/shared/http.ts";
import { startJsonApi } from "../../support/peers/json-api.ts";
import { started } from "../account.ts";

const KEY = { platform: "Acme", name: "key", key: "key", variable: "KEY", fileVariable: "KEY_FILE" };

test("a variable may name a file, saved with a byte order mark and CRLF", async () => {
  const folder = mkdtempSync(join(tmpdir(), "chartroom-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "key"), "\uFEFFs3cret\r\n");
  expect(await readCredential({ settings: {}, env: { KEY_FILE: join(folder, "key") } }, KEY)).toBe("s3cret");
});

test("a credential of two lines is refused without being shown, and an optional one may be missing", async () => {
  await expect(readCredential({ settings: { key: "s3cret\r\nQUIT" }, env: {} }, KEY)).rejects.toThrow(
    /^(?!.*s3cret).*one line/s,
  );
  expect(await readOptionalCredential({ settings: {}, env: {} }, KEY)).toBeUndefined();
});

test.each([
  [401, "", "auth", undefined],
  [403, "", "permanent", undefined],
  [408, "", "transient", undefined],
  [429, "1.5", "transient", 1500],
  [503, "Wed, 21 Oct 2015 07:28:00 GMT", "transient", undefined],
  [503, "Wed, 21 Oct 2099 07:28:00 GMT", "transient", expect.any(Number)],
])("%i with Retry-After %j is %s", (status, wait, failure, retryAfterMs) => {
  expect(statusError({ status, headers: new Headers({ "retry-after": wait }) }, "")).toMatchObject({
    failure,
    retryAfterMs,
  });
});

test("a date in Retry-After is read by the server's clock", () => {
  const headers = new Headers({
    date: "Fri, 01 Jan 2100 00:00:00 GMT",
    "retry-after": "Fri, 01 Jan 2100 00:00:30 GMT",
  });
  expect(statusError({ status: 429, headers }, "").retryAfterMs).toBe(30_000);
});

test("only the platform's own addresses pass", () => {
  const check = (address) => () => platformUrl(address, ["acme.example"], "http://127.0.0.1:1/api");
  for (const own of ["https://acme.example/a", "https://files.acme.example/a", "http://127.0.0.1:1/a"]) {
    expect(check(own)().href).toBe(own);
  }
  for (const other of [
    "http://acme.example/",
    "https://notacme.example/",
    "https://acme.example@x.example/",
    "http://127.0.0.1:2/",
    "a",
  ]) {
    expect(check(other)).toThrow("own hosts");
  }
});

test("a redirected download leaves its credential behind", async () => {
  const storage = await started(startJsonApi(() => [200, Buffer.from("abc")]));
  const api = await started(startJsonApi(() => [302, {}, { location: storage.url }]));
  expect(String(await download("Acme", api.url, { headers: { authorization: "Bearer s3cret" } }))).toBe("abc");
  expect(storage.requests()[0].headers.authorization).toBeUndefined();
});
