// Programs that were written against each release run on today's source.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { createHome } from "../support/embedded.ts";
import { decompressed, fixture, RELEASES } from "./releases.ts";

/** A line for each key of a config's JSON Schema and each type or fixed value that it takes. */
function configKeysOf(root) {
  function linesOf(schema, path, refs) {
    const { $ref, type, properties, additionalProperties, items, anyOf = [], oneOf = [], allOf = [] } = schema;
    if ($ref) {
      const name = $ref.split("/").at(-1);
      return refs.includes(name) ? [] : linesOf(root.definitions[name], path, [...refs, name]);
    }
    const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
    const taken = values?.map((value) => JSON.stringify(value)) ?? [type ?? []].flat();
    const keys = Object.entries({ ...properties, "*": additionalProperties, "[]": items });
    return [
      ...taken.map((what) => `${path}: ${what}`),
      ...[...anyOf, ...oneOf, ...allOf].flatMap((choice) => linesOf(choice, path, refs)),
      ...keys.flatMap(([key, child]) => (child ? linesOf(child, `${path}.${key}`, refs) : [])),
    ];
  }
  return linesOf(root, "", []);
}

describe.each(RELEASES)("release %s", (release) => {
  const suites = readdirSync(fixture(release), { recursive: true }).filter((file) => file.endsWith(".suite.ts"));
  describe.each(suites)("%s", (file) => import(fixture(release, file)));

  it("has no config key or value that today's schema lacks", () => {
    const released = configKeysOf(JSON.parse(decompressed(release, "chartroom.schema.json.br")));
    const today = new Set(configKeysOf(JSON.parse(readFileSync("chartroom.schema.json", "utf8"))));
    expect(released).toContain('.messages.queue.mode: "collect"');
    expect(released.filter((line) => !today.has(line))).toEqual([]);
  });
});

describe("the manual of release 0.1.0", () => {
  const snippet = (name) => fixture("0.1.0", "manual", name);
  const channels = { test: { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open" } };

  it("has a plugin whose tool is called", async () => {
    const home = createHome({ "chartroom.json5": { $include: "./plugins.json5", channels } });
    cpSync(snippet("library-1.json5"), home.path("plugins.json5"));
    cpSync(snippet("library-2.js"), home.path("dice.js"));
    home.save("node_modules/chartroom-plugin-of-yours/index.js", "module.exports = {};");
    home.save("package.json", { type: "module" });
    home.save("node_modules/chartroom-plugin-of-yours/package.json", { exports: "./index.js" });
    await home.start();
    home.model.queue({ calls: [{ name: "roll" }] });
    expect(await home.ask("roll a die")).toEqual([expect.stringMatching(/^re: \d+$/)]);
  });

  it("has an owner and a model that answer", async () => {
    const [{ standUp }, { runtime }] = [await import(snippet("library-3.js")), await import(snippet("library-5.js"))];
    const home = createHome();
    await home.start({ config: { channels }, owners: [standUp], runtime });
    expect(await home.ask("done", { room: "-100100", threadId: "7", mentions: { bot: true } })).toEqual([
      "Noted: done",
    ]);
    expect(await home.ask("hello")).toEqual(["That makes 1 messages."]);
  });
});
