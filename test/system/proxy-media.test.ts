import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import * as loopback from "../../channels/shared/proxy/loopback.ts";
import { loadMedia } from "../../src/agent/media/load.ts";
import { setUpNetwork } from "../../src/network.ts";
import { signal, started } from "../channels/account.ts";
import { serve } from "../support/http.ts";
import { PROXIES, PROXY_SOURCE } from "../support/proxies.ts";

// The server is on loopback, which is never proxied, so here it counts as far away.
beforeAll(() => void vi.spyOn(loopback, "isLoopback").mockReturnValue(false));

describe.each(Object.keys(PROXIES))("a download behind %s", (program) => {
  async function setUp() {
    const proxy = await PROXIES[program]();
    onTestFinished(await setUpNetwork({ ALL_PROXY: proxy.url }));
    const seen = [];
    const { port } = await started(
      serve(({ url, headers, socket }, response) => {
        seen.push([socket.remoteAddress, headers.host]);
        if (url === "/moved") response.writeHead(302, { location: `http://127.0.0.1:${port}/a.txt` }).end();
        else response.end("words");
      }),
    );
    const load = (host, path, mayConnect) => loadMedia(`http://${host}:${port}${path}`, { signal, mayConnect });
    return { proxy, port, seen, load };
  }

  it("gives the proxy the address that was checked, and the server its name", async () => {
    const { proxy, port, seen, load } = await setUp();
    expect(atob((await load("localhost", "/a.txt", () => true)).data)).toBe("words");
    expect(seen).toEqual([[PROXY_SOURCE, `localhost:${port}`]]);
    await expect.poll(proxy.log).toContain(`127.0.0.1:${port}`);
    expect(proxy.log()).not.toContain("localhost");
  });

  it.each(["localhost", "127.0.0.1"])("refuses %s, which is not public", async (host) => {
    const { seen, load } = await setUp();
    await expect(load(host, "/a.txt")).rejects.toThrow(`${host} is not a public address`);
    expect(seen).toEqual([]);
  });

  it("checks where a redirect leads", async () => {
    const { seen, load } = await setUp();
    await expect(load("localhost", "/moved", () => seen.length === 0)).rejects.toThrow("127.0.0.1 is not a public");
    expect(seen).toHaveLength(1);
  });
});
