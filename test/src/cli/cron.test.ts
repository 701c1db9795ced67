import { expect, it, onTestFinished, vi } from "vitest";
import { createProgram } from "../../../src/cli/program.ts";
import { directoryWith } from "../config/support.ts";

const NASTY = "a\u001B]0;title\u0007\u009B2J\u202E\nID  b";

/** The commands in this process, with no gateway. Each resolves with all that it printed. */
function commandLine(config = {}) {
  const stateDir = directoryWith({ "chartroom.json5": config });
  onTestFinished(() => void vi.restoreAllMocks());
  return async (...args) => {
    let printed = "";
    for (const stream of [process.stdout, process.stderr])
      vi.spyOn(stream, "write").mockImplementation((text) => Boolean((printed += text)));
    await createProgram().parseAsync([...args, "--state-dir", stateDir], { from: "user" });
    return printed;
  };
}

it("keeps a job without a gateway, says so, and prints no control character of it", async () => {
  const run = commandLine();
  const when = ["--at", "2099-01-31T09:00", "--tz", "Asia/Tokyo", "--exact"];
  const added = await run("automations", "create", "--name", NASTY, "--message", NASTY, ...when);
  expect(added).toMatch(/2099-01-31 09:00:00 in the zone Asia\/Tokyo[^]*No gateway is running[^]*no last route/);
  const [{ id, name }] = JSON.parse(await run("cron", "list", "--json")).jobs;
  expect(name).toBe(NASTY);
  const printed = [added];
  for (const args of [["run", id], ["list"], ["show", id], ["why"], ["rm", NASTY]])
    printed.push(await run(...(args[0] === "why" ? args : ["cron", ...args])));
  expect(printed.join("")).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_C}]|^ID {2}b/mu);
  expect(printed[1]).toContain("chartroom why main/1");
  expect(printed[4]).toContain("Started by  the job");
  expect(await run("cron", "list")).toContain("There are no jobs.");
});

it("names the flag that is wrong", async () => {
  const run = commandLine();
  for (const wrong of [
    ["--agent", "nobody"],
    ["--thread-id", " "],
    ["--name", ""],
    ["--tz", "UTC"],
  ]) {
    const adding = run("cron", "add", "--name", "n", "--message", "m", "--every", "1h", ...wrong);
    await expect(adding).rejects.toMatchObject({
      name: "UsageError",
      message: expect.stringMatching(`^${wrong[0]}: `),
    });
  }
});

it("takes the schedule and the message without flags", async () => {
  const run = commandLine();
  const create = (...args) => run("cron", "create", ...args, "--name", "n", "--json").then(JSON.parse);
  for (const [when, schedule] of [
    ["0 7 1 1 1", "0 7 1 1 1"],
    ["every 1h", "every 1h"],
    ["20m", "at "],
    ["2099-01-31 09:00", "at 2099-01-31T09:00"],
  ])
    expect(await create(when, "Hi.")).toMatchObject({ schedule: expect.stringContaining(schedule), message: "Hi." });
  expect(await create("20m", "--message", "Hi.")).toMatchObject({ message: "Hi." });
  await expect(create("0 7 * *", "Hi.")).rejects.toThrow(/^--cron: /);
  await expect(create("20m")).rejects.toThrow(/^--message: /);
  await expect(create("20m", "Hi.", "--message", "Ho.")).rejects.toThrow(/^--message: /);
  await expect(create("Hi.", "--every", "1h")).rejects.toThrow('"Hi." is left over');
});

it("names the jobs that go when a person is forgotten", async () => {
  const run = commandLine({ channels: { telegram: { botToken: "1:a" } } });
  const add = (to) => run("cron", "add", "1h", "Hi.", "--name", `for ${to}`, "--channel", "telegram", "--to", to);
  await add("55");
  await add("56");
  const printed = await run("forget", "--channel", "telegram", "--sender", "55", "--yes");
  expect(printed).toMatch(/These jobs deliver to their direct chat, and so go too:\n +\w{10} +for 55\n\n/);
  expect(JSON.parse(await run("cron", "list", "--json")).jobs).toMatchObject([{ name: "for 56" }]);
});
