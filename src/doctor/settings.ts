import { ModelCatalog } from "../agent/models/catalog.ts";
import { priceErrors } from "../agent/usage/prices.ts";
import { systemClock } from "../clock.ts";
import { accountIds, defaultAccountId } from "../config/accounts.ts";
import { agentIds } from "../config/agents.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import { HARMLESS_KEYS } from "../config/ignored-keys.ts";
import { listenerProblem } from "../config/listener.ts";
import { type Loss, lossInWords } from "../config/losses/loss.ts";
import type { Config } from "../config/schema.ts";
import type { Installation } from "../installation.ts";
import { lacksTranscription, NO_TRANSCRIPTION, unaskedLosses, wasUsedByOpenClaw } from "../legacy/losses.ts";
import { configWarnings } from "../warnings.ts";
import { advisory, type Finding, withFix } from "./finding.ts";

type Advice = Partial<Omit<Finding, "problem">>;

/** What to do about each kind of start-up warning that does not say so itself. The first match counts. */
const ADVICE: readonly [RegExp, Advice][] = [
  [/^These keys are ignored.*did you mean/s, { fix: "Correct the misspelt keys, and remove any others." }],
  [
    /^These keys are ignored/,
    { fix: "Correct or remove them. Whatever they were meant to do is not done.", isAdvisory: true },
  ],
  [new RegExp(`^${HARMLESS_KEYS}`), { severity: "note", fix: "None is needed." }],
  [
    /the variable .* is not set/,
    { check: "credentials", fix: "Set it in the environment, or in .env in the state directory." },
  ],
  [
    /credential is unavailable|chartroom migrate|CHARTROOM_KEY_/,
    { check: "credentials", fix: "Supply the secret, or correct the reference." },
  ],
  [/is not how a variable is written|may be meant as a variable/, { fix: "Correct the reference." }],
  [/share one context/, { check: "access" }],
  [
    /every direct message is refused/,
    { check: "access", fix: 'List the senders there, or set dmPolicy to "pairing".' },
  ],
  [/lacks "\*"/, { check: "access", fix: 'Set dmPolicy to "allowlist", or add "*" to let everyone in.' }],
  [/^bindings\[/, { check: "routing" }],
  [/is "message_tool"/, { fix: 'Allow the tool "message" there, or set visibleReplies to "automatic".' }],
  [/defaultAccount: /, { check: "routing", fix: "Name one of the channel's accounts." }],
  [/switches the channel/, { fix: "To use the channel, change that key." }],
  [/: (?:never matches|keeps nobody out|anyone can take that name)/, { check: "access" }],
  [/mentionPatterns/, { fix: "Write the pattern in another way, or remove it." }],
];

function fromWarning(message: string): Finding {
  const { fix = "Change or remove that key.", ...advice } = ADVICE.find(([kind]) => kind.test(message))?.[1] ?? {};
  return { severity: "warning", check: "config", ...advice, ...withFix(message, fix) };
}

function fromLoss(loss: Loss): Finding {
  return { severity: "warning", check: "config", problem: `${lossInWords(loss)}.`, fix: loss.nearest };
}

function fromModel(message: string): Finding {
  const severity = /^\S+\.fallbacks: /.test(message) ? "warning" : "error";
  return { severity, check: "credentials", ...withFix(message, "Correct that, or choose another model.") };
}

function unclearDefaults(config: Config): Finding[] {
  return Object.entries(config.channels).flatMap(([channel, { defaultAccount, enabled }]): Finding[] => {
    const ids = accountIds(config, channel);
    if (enabled === false || ids.length < 2 || ids.includes(DEFAULT_ACCOUNT) || defaultAccount !== undefined) return [];
    const first = defaultAccountId(config, channel);
    const problem = `channels.${channel} has several accounts and no default, so a send that names none goes from ${first}, the first by name.`;
    const fix = `Set channels.${channel}.defaultAccount to one of ${ids.join(", ")}.`;
    return [{ severity: "warning", check: "routing", problem, fix }];
  });
}

function withoutTranscription(installation: Installation): Finding[] {
  if (!lacksTranscription(installation)) return [];
  const problem = "Voice messages are not transcribed, and the model is told so.";
  return [{ severity: "note", check: "config", problem, fix: NO_TRANSCRIPTION.nearest }];
}

/** The errors and warnings of start-up, and the problems that it does not report. */
export function checkSettings(installation: Installation, paired: Parameters<typeof configWarnings>[2]): Finding[] {
  const { config, env } = installation;
  const catalog = new ModelCatalog(config, env, systemClock);
  const aboutModels = catalog.warnings();
  const aboutLosses = installation.losses.map(lossInWords);
  const unasked = wasUsedByOpenClaw(installation.stateDir) ? unaskedLosses(installation) : [];
  const findings = [
    ...configWarnings(installation, catalog, paired)
      .filter((message) => !aboutLosses.includes(message))
      .map((message) => (aboutModels.includes(message) ? fromModel(message) : fromWarning(message))),
    ...installation.losses.map(fromLoss),
    ...unasked.map(fromLoss).map(advisory),
    ...unclearDefaults(config),
  ];
  const refusal = listenerProblem(installation);
  if (refusal !== undefined) {
    const fix = "Correct that under gateway, or in its variable. Until then the gateway does not start.";
    findings.push({ severity: "error", check: "config", problem: refusal, fix });
  }
  for (const problem of priceErrors(config, catalog)) {
    const fix = "Give the price, or use tokensPerDay in place of a cost. Until then the gateway does not start.";
    findings.push({ severity: "error", check: "config", problem, fix });
  }
  if (!unasked.includes(NO_TRANSCRIPTION)) findings.push(...withoutTranscription(installation));
  const onDemo = agentIds(config).filter((agentId) => catalog.usesDemo(agentId));
  if (onDemo.length > 0) {
    const problem = `The built-in demo, which is not an AI, answers for ${onDemo.join(", ")}.`;
    const fix = "Set agents.defaults.model, or ANTHROPIC_API_KEY or OPENAI_API_KEY.";
    findings.push({ severity: "note", check: "credentials", problem, fix });
  }
  return findings;
}
