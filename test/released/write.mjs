// Freezes a release into fixtures/<its version>: node test/released/write.mjs COMMIT
// A folder in which the release is built already, with its types, may stand in place of the commit.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync } from "node:zlib";
import { cliOf, commandsOf } from "./cli.mjs";
import { SCENES } from "./scenes.mjs";

const here = dirname(fileURLToPath(import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "chartroom-release-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

function buildOf(commit) {
  const [archive, folder] = [join(scratch, "build.tar"), join(scratch, "build")];
  execFileSync("git", ["archive", "--prefix=build/", "--output", archive, commit], { cwd: join(here, "../..") });
  execFileSync("tar", ["-xf", archive, "-C", scratch]);
  // The install builds it too.
  execFileSync("npm", ["ci"], { cwd: folder, stdio: "inherit" });
  return folder;
}

const [source] = process.argv.slice(2);
if (!source) throw new Error("Name a commit, or a folder with a build.");
const build = existsSync(join(source, "dist/cli.js")) ? resolve(source) : buildOf(source);
const read = (file) => readFileSync(join(build, file), "utf8");
const out = join(here, "fixtures", JSON.parse(read("package.json")).version);
if (existsSync(join(out, "state"))) throw new Error(`${out} is frozen. Has the release a version of its own?`);

function save(file, content) {
  mkdirSync(dirname(join(out, file)), { recursive: true });
  writeFileSync(join(out, file), content);
}

/** What the release's own commands say of a state directory. */
function reportsOf(cli, name) {
  const json = (...args) => JSON.parse(cli(...args, "--json"));
  const sessions = json("sessions", "list");
  const bySession = (report) => Object.fromEntries(sessions.map(({ key }) => [key, report(key)]));
  return {
    // The first release's `why` throws on a message with no sender.
    why: name === "senderless" ? undefined : json("why", "--limit", "1000"),
    failed: json("failed", "list"),
    pairing: json("pairing", "list", "slack"),
    sessions,
    exports: bySession((key) => cli("sessions", "export", key).trim().split("\n").map(JSON.parse)),
    recordings: bySession((key) => JSON.parse(cli("replay", key, "--export"))),
  };
}

async function writeScene(name) {
  const folder = join(scratch, name);
  const [stateDir, copy] = [join(folder, "state"), join(folder, "copy")];
  mkdirSync(stateDir, { recursive: true });
  const player = fork(join(here, "play.mjs"), [build, name, stateDir]);
  const exited = once(player, "exit");
  const [seen] = await Promise.race([once(player, "message"), exited.then(() => Promise.reject(new Error(name)))]);
  try {
    cliOf(build, stateDir)("backup", join(folder, "backup"));
  } finally {
    player.kill("SIGKILL");
    await exited;
  }
  // From a copy, so that the write-ahead logs stay as the kill left them.
  cpSync(stateDir, copy, { recursive: true });
  writeFileSync(
    join(folder, "seen.json"),
    JSON.stringify({ ...seen, ...reportsOf(cliOf(build, copy), name) }, null, 1),
  );
  const archive = join(folder, "scene.tar");
  execFileSync("tar", ["-cf", archive, "--numeric-owner", "-C", folder, "state", "backup", "seen.json"]);
  // A write-ahead log repeats its pages further apart than gzip looks.
  save(`state/${name}.tar.br`, brotliCompressSync(readFileSync(archive)));
}

for (const name of Object.keys(SCENES)) await writeScene(name);

// Renamed, so that the test runner leaves them to one file, which loads the gateway once for all.
for (const file of readdirSync(join(build, "examples"), { recursive: true, encoding: "utf8" })) {
  if (/\.(ts|js|json5)$/.test(file)) save(`examples/${file.replace(".test.", ".suite.")}`, read(`examples/${file}`));
}
const PAGES = ["README.md", "docs/library.md", "docs/library-reference.md", "docs/webchat.md"];
// Release 0.1.0 has no reference page.
for (const page of PAGES.filter((file) => existsSync(join(build, file)))) {
  const name = /([\w-]+)\.md/.exec(page)[1].toLowerCase();
  [...read(page).matchAll(/^```(js|json5)\n([^]*?)^```/gm)].forEach(([, language, code], index) => {
    save(`manual/${name}-${index + 1}.${language}`, code);
    // Other snippets import it by the name in its first line.
    const ownName = /^\/\/ (\w+\.js)\n/.exec(code)?.[1];
    if (ownName) save(`manual/${ownName}`, code);
  });
}
save("commands.txt", `${commandsOf(cliOf(build, scratch)).join("\n")}\n`);
save("chartroom.schema.json.br", brotliCompressSync(read("chartroom.schema.json")));
