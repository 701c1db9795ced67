// The built gateway behind real proxies. Its servers have names that only the proxy can look up.
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import sharp from "sharp";
import { expect, it, onTestFinished } from "vitest";
import { started } from "../channels/account.ts";
import { writeCertificate } from "../support/certificate.ts";
import { startTools } from "../support/everything-server.ts";
import { startModel } from "../support/fake-model.ts";
import { startTelegram } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";
import { createInstall, until } from "../support/process.ts";
import { NAMES, PASSWORD, PROXIES, startTinyproxy } from "../support/proxies.ts";
import { scratchDir } from "../support/scratch.ts";

const ANA = { id: 1001, first_name: "Ana" };
const renamed = (url, name) => url.replace("127.0.0.1", name);

/** Puts TLS in front of a server, and gives its new address. */
async function withTls(url, { certificate, key }) {
  const address = new URL(url);
  const { port } = address;
  const server = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, (socket) =>
    pipeline(socket, connect(Number(port), "127.0.0.1"), socket, () => {}),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(address, { protocol: "https:", port: server.address().port }).href;
}

const usingModel = (baseUrl) => ({
  models: { providers: { hub: { baseUrl } } },
  agents: { defaults: { model: "hub/a" } },
});

it.each([
  ["tinyproxy", "HTTPS_PROXY", true],
  ["tinyproxy", "http_proxy", false],
  ["microsocks", "ALL_PROXY", true],
])("holds a conversation with a photo and a tool through %s, named by %s in .env", async (program, name, isSecure) => {
  const [proxy, files] = [await PROXIES[program](), writeCertificate(scratchDir(), NAMES)];
  const reach = async (url, host) => renamed(isSecure ? await withTls(url, files) : url, host);
  const echo = { toolCalls: [{ name: "kit__echo", args: { message: "far away" } }] };
  const model = await started(
    startModel(({ messages }) => (messages.at(-1).role === "tool" ? messages.at(-1).content : echo)),
  );
  const telegram = await started(startTelegram());
  const account = { botToken: telegram.token, apiRoot: await reach(telegram.url, "chat.test") };
  const config = {
    ...usingModel(await reach(model.url, "model.test")),
    channels: { telegram: { ...account, dmPolicy: "open", allowFrom: ["*"] } },
    mcp: { servers: { kit: { url: await reach(await startTools(), "tools.test"), transport: "streamable-http" } } },
  };
  const install = createInstall(config, { NODE_EXTRA_CA_CERTS: files.certificate });
  mkdirSync(install.stateDir);
  writeFileSync(join(install.stateDir, ".env"), `${name}=${proxy.url}\n`);
  const gateway = await install.gateway();

  const photo = await sharp({ create: { width: 64, height: 64, channels: 3, background: "red" } })
    .jpeg()
    .toBuffer();
  telegram.dm(ANA, "look", telegram.album([photo])[0]);
  await until(() => telegram.sentTo(ANA.id).some(({ text }) => text.includes("Echo: far away")));
  expect(JSON.stringify(model.requests[0].body)).toContain(photo.toString("base64"));
  expect(await gateway.kill("SIGTERM")).toBe(0);
  expect(gateway.stderr).not.toContain(PASSWORD);
});

async function probeModel(url, env) {
  const { probes, findings } = await createInstall(usingModel(url), env).json(["doctor", "--probe"]);
  return probes[0].status === "ok" ? "ok" : findings[0].problem;
}

it("names what went wrong on the way, and never the password", async () => {
  const [proxy, files] = [await startTinyproxy(), writeCertificate(scratchDir(), ["model.test"])];
  const model = await started(startModel());
  const secure = await withTls(model.url, files);
  const trusting = (url) => ({ HTTP_PROXY: url, NODE_EXTRA_CA_CERTS: files.certificate });
  const absent = `127.0.0.1:${await freePort()}`;
  const secureProxy = await withTls(proxy.url, files);
  const outcomes = await Promise.all([
    probeModel(renamed(secure, "model.test"), trusting(proxy.url.replace("ana:", "bob:"))),
    probeModel(renamed(secure, "tools.test"), trusting(proxy.url)),
    probeModel(renamed(model.url, "model.test"), trusting(`ana:${PASSWORD}@${absent}`)),
    probeModel(model.url, trusting(absent)),
    probeModel(renamed(secure, "model.test"), trusting(secureProxy)),
  ]);
  expect(outcomes).toEqual([
    expect.stringMatching(`the proxy ${proxy.origin} gave no .* it answered 40[17].* Check the user and password`),
    expect.stringContaining("does not match certificate"),
    expect.stringMatching(`the proxy http://${absent} gave no .*ECONNREFUSED`),
    "ok",
    "ok",
  ]);
  expect(outcomes.join()).not.toContain(PASSWORD);
});

it.each(["gateway --port 0", "config validate"])("`%s` refuses a proxy that cannot be read", async (line) => {
  const { code, stdout, stderr } = await createInstall({}, { HTTPS_PROXY: `ftp://ana:${PASSWORD}@a` }).run(
    line.split(" "),
  );
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining("HTTPS_PROXY is not a proxy's URL")]);
  expect(stdout + stderr).not.toContain(PASSWORD);
});
