import { build } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { MAX_SESSIONS } from "../../visualizations/inspector/protocol.ts";
import { useBrowser } from "../support/browser.ts";
import { startGateway } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { ASSETS_DIR, createInstall, until } from "../support/process.ts";
import { createHold } from "../support/scripted-model.ts";
import { SECRET, servePort } from "../support/server.ts";

const KEY = "agent:main:main";
const open = useBrowser();

/** Stands in for Stately's site: the package's own receiver, on an origin of its own. */
async function startReceiver() {
  const contents = `
    import { createBrowserReceiver } from "@statelyai/inspect";
    window.received = [];
    createBrowserReceiver().subscribe((event) => received.push(event));`;
  const { outputFiles } = await build({ stdin: { contents, resolveDir: "." }, bundle: true, write: false });
  const requests = [];
  const server = await serve((request, response) => {
    requests.push(request);
    if (request.url === "/receiver.js") return response.end(outputFiles[0].text);
    return response.writeHead(200, { "content-type": "text/html" }).end('<script src="/receiver.js"></script>');
  });
  onTestFinished(server.close);
  return { ...server, requests };
}

async function midRun(config) {
  const [h, receiver] = await Promise.all([startGateway(config), startReceiver()]);
  h.model.hold();
  await h.dm("my first secret");
  const { url } = await servePort(h.gateway, undefined, { assetsDir: ASSETS_DIR, inspectorUrl: receiver.url });
  return Object.assign(h, { url, receiver });
}

const agree = (page) => page.getByRole("button", { name: "Load Stately's page" }).click();
const framed = (page) => page.frames()[1];
const received = async (page) => (await framed(page)?.evaluate(() => window.received)) ?? [];
const actors = async (page) => (await received(page)).flatMap(({ name }) => name ?? []);

describe("the inspector's page", () => {
  it("opens from the console, loads nothing until asked, and then shows a running session", async () => {
    const h = await midRun();
    const first = await open(`${h.url}/#token=${SECRET}`);
    const opened = first.page.waitForEvent("popup");
    await first.button("Open in the Stately inspector").click();
    const page = await opened;
    await page.getByText(new URL(h.receiver.url).host).waitFor();
    await first.page.close();
    await expect.poll(() => h.gateway.feed.isWatched).toBe(false);
    expect(h.receiver.requests).toEqual([]);

    await agree(page);
    await expect.poll(() => actors(page)).toEqual(["router", expect.stringMatching(/^agent:main:~/)]);
    await h.dm("my second secret");
    await expect.poll(async () => (await received(page)).at(-1).snapshot?.value.active?.input).toBe("steering");
    const everything = [await received(page), h.receiver.requests.map(({ url, headers }) => [url, headers])];
    expect(JSON.stringify(everything)).not.toContain("secret");

    await page.getByRole("button", { name: "Detach" }).click();
    await expect.poll(() => h.gateway.feed.isWatched).toBe(false);
    expect(page.frames()).toHaveLength(1);
  });

  it("asks for the secret, reveals when told to, and starts afresh when the frame reloads", async () => {
    const { url, dm, gateway } = await midRun();
    const { page } = await open(`${url}/inspector#session=${KEY}`);
    await page.getByLabel("token or password").fill(SECRET);
    await page.keyboard.press("Enter");
    await page.getByLabel("Include message text").check();
    await agree(page);
    await expect.poll(() => actors(page)).toEqual(["router", KEY]);
    await dm("my second secret");
    await expect.poll(async () => (await received(page)).at(-1).event?.text).toBe("my second secret");

    await framed(page).goto(framed(page).url());
    await expect.poll(() => received(page)).toMatchObject([{ name: "router" }, { name: KEY }]);
    await expect.poll(() => gateway.feed.listenerCount("transition")).toBe(1);
  });

  it("says when it leaves sessions out, and detaches when the console logs out", async () => {
    const h = await midRun({ session: { dmScope: "per-channel-peer" } });
    h.model.script = () => createHold().promise;
    const first = await open(`${h.url}/#token=${SECRET}`);
    const [page] = await Promise.all([
      first.page.waitForEvent("popup"),
      first.button("Open in the Stately inspector").click(),
    ]);
    await Promise.all(Array.from({ length: MAX_SESSIONS - 1 }, (_, n) => h.dm("hello", { from: `sender${n}` })));
    await agree(page);
    await expect.poll(() => actors(page)).toHaveLength(1 + MAX_SESSIONS);
    expect(await page.getByRole("alert").count()).toBe(0);
    await h.dm("one too many", { from: "2" });
    expect(await page.getByRole("alert").textContent()).toContain("first 100 sessions");

    await first.button("Log out").click();
    await page.getByLabel("token or password").waitFor();
    await expect.poll(() => h.gateway.feed.isWatched).toBe(false);
    await page.goto(h.url);
    await page.getByLabel("token or password").waitFor();
  });

  it("says when there is no such session, whose key stays text", async () => {
    const { url, receiver } = await midRun();
    const { page, complaints } = await open(`${url}/inspector#token=${SECRET}&session=<img src=x>`);
    await agree(page);
    expect(await page.getByRole("alert").textContent()).toBe("There is no such session.");
    expect(await page.locator("code").textContent()).toBe("<img src=x>");
    expect(complaints.filter((complaint) => !complaint.startsWith(receiver.url))).toEqual([]);
    expect(page.url()).not.toContain(SECRET);
  });
});

describe("chartroom inspect", () => {
  it("prints a link, and says where the page comes from", async () => {
    const install = createInstall();
    const { url, token } = await install.gateway();
    const { code, stdout } = await install.run(["inspect", KEY]);
    expect(code).toBe(0);
    expect(stdout).toContain(`${url}/inspector#session=agent%3Amain%3Amain&token=${token}\n`);
    expect(stdout).toContain("stately.ai");

    const policyOf = async (path) => (await fetch(url + path)).headers.get("content-security-policy");
    expect((await policyOf("/")).split("; ")).toEqual([
      "default-src 'none'",
      "script-src 'self'",
      "style-src 'self'",
      "connect-src 'self'",
      "img-src data:",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
    ]);
    expect(await policyOf("/inspector")).toBe(`${await policyOf("/")}; frame-src https://stately.ai`);
  });

  it("keeps the operator's own secret out of the link", async () => {
    const install = createInstall({ gateway: { auth: { mode: "token", token: SECRET } } });
    const { url } = await install.gateway();
    const { stdout } = await install.run(["inspect", "--reveal"]);
    expect(stdout).toContain(`${url}/inspector#reveal=1\n`);
  });

  it("streams the events with --json, until the gateway stops", async () => {
    const install = createInstall();
    const gateway = await install.gateway();
    const watcher = install.launch(["inspect", "--json", "--reveal"]);
    await until(() => watcher.stdout.includes("\n"));
    install.launch(["chat"], "hello there\n");
    // The chart's definition has the event's name too, and comes before the message.
    const wholeLines = () => watcher.stdout.split("\n").slice(0, -1);
    await until(() => wholeLines().some((line) => JSON.parse(line).event?.type === "slot.granted"));
    await gateway.kill();
    expect([await watcher.ended, watcher.stderr]).toEqual([1, expect.stringContaining("was lost")]);
    const events = watcher.stdout.split("\n", 20).filter(Boolean);
    expect(events.map((line) => JSON.parse(line).event?.text)).toContain("hello there");
  });

  it("ends when its reader leaves", async () => {
    const install = createInstall();
    await install.gateway();
    const watcher = install.launch(["inspect", "--json"]);
    watcher.child.stdout.destroy();
    expect([await watcher.ended, watcher.stderr]).toEqual([0, ""]);
  });

  it("names what is wrong", async () => {
    const install = createInstall();
    await install.gateway();
    const failure = async (...args) => (({ code, stderr }) => [code, stderr])(await install.run(["inspect", ...args]));
    expect(await failure("agent:main:nobody")).toEqual([1, "chartroom: There is no such session.\n"]);
    expect(await failure("--port", String(await freePort()))).toEqual([
      1,
      expect.stringContaining("No gateway answers"),
    ]);
  });
});
