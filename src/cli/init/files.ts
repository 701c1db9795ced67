import { appendFileSync, chmodSync, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "dotenv";
import { readTextFile } from "../../config/text-file.ts";
import { UserError } from "../../errors.ts";
import type { Answers } from "./plan.ts";

const quoted = JSON.stringify;

function providerLines({ model, baseUrl, keyVariable }: Answers): string[] {
  const address = baseUrl ? [`baseUrl: ${quoted(baseUrl)}`] : [];
  const keys = keyVariable ? [...address, `apiKey: "\${${keyVariable}}"`] : address;
  const [id = ""] = model.split("/");
  const name = /^\w+$/.test(id) ? id : quoted(id);
  return keys.length === 0 ? [] : [`  models: { providers: { ${name}: { ${keys.join(", ")} } } },`];
}

function channelLines({ channel, settings }: Answers): string[] {
  if (channel === undefined) return [];
  return [
    "",
    "  channels: {",
    `    ${channel}: {`,
    ...Object.entries(settings).map(([key, value]) => `      ${key}: ${quoted(value)},`),
    `      // A stranger gets a code. Let them in with: chartroom pairing approve ${channel} CODE`,
    '      dmPolicy: "pairing",',
    "    },",
    "  },",
    "",
    '  // Each person has a conversation of their own. With "main", all share the one in the web chat.',
    '  session: { dmScope: "per-channel-peer" },',
  ];
}

export function configText(answers: Answers): string {
  return [
    "// Chartroom's config, in JSON5. Check an edit with: chartroom config validate",
    "// A ${NAME} is read from the environment, or from .env in the state directory.",
    "{",
    "  // The model that answers, as provider/model.",
    `  agents: { defaults: { model: ${quoted(answers.model)} } },`,
    ...providerLines(answers),
    ...channelLines(answers),
    "}",
    "",
  ].join("\n");
}

export function savedVariables(envFile: string): Record<string, string> {
  return existsSync(envFile) ? parse(readTextFile(envFile)) : {};
}

/** The format has no escapes, so the quotes are chosen to suit the value. */
function assignment([name, value]: [string, string]): string {
  const lines = ["", "'", '"', "`"].map((quote) => `${name}=${quote}${value}${quote}\n`);
  const line = lines.find((candidate) => parse(candidate)[name] === value);
  if (line === undefined) throw new UserError(`A .env file cannot hold this ${name}. Set it in the environment.`);
  return line;
}

/** Appends, so that nothing in the file is lost. Of two lines with one name, the later counts. */
export function saveVariables(envFile: string, secrets: Record<string, string>): void {
  const lines = Object.entries(secrets).map(assignment).join("");
  if (lines === "") return;
  mkdirSync(dirname(envFile), { recursive: true, mode: 0o700 });
  const existed = existsSync(envFile);
  if (existed) chmodSync(envFile, 0o600);
  const endsMidLine = existed && /[^\n]$/.test(readTextFile(envFile));
  appendFileSync(envFile, endsMidLine ? `\n${lines}` : lines, { mode: 0o600 });
}

/** Returns where the file that was there has gone. */
export function saveConfig(file: string, text: string, replaces: boolean): string | undefined {
  const backup = replaces ? `${file}.${new Date().toISOString().replaceAll(":", "-")}.bak` : undefined;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (backup) renameSync(file, backup);
  writeFileSync(file, text, { mode: 0o600, flag: "wx" });
  return backup;
}
