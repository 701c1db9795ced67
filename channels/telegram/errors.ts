import { GrammyError, HttpError } from "grammy";
import { ChannelError, UnansweredError } from "../contract.ts";
import { isFinalStatus, noAnswer } from "../shared/http.ts";

const MARKUP_REFUSED = /can't parse entities|entities_too_long|entity url|wrong message entity/i;

/** Says how a failed call should be treated. The cause is left behind, because it holds the URL and so the token. */
export function toChannelError(error: unknown, action: string, token: string): ChannelError {
  const classified = classify(error, action);
  const { failure, message, retryAfterMs } = classified;
  const masked = message.replaceAll(token, "[token]").replaceAll(encodeURIComponent(token), "[token]");
  return classified instanceof UnansweredError
    ? new UnansweredError(masked)
    : new ChannelError(failure, masked, retryAfterMs);
}

/** Whether a call failed for the given reason. Telegram tells its errors apart by their text alone. */
export function failedBecause(error: unknown, reason: string): boolean {
  return error instanceof ChannelError && error.message.includes(reason);
}

function classify(error: unknown, action: string): ChannelError {
  if (error instanceof ChannelError) return error;
  if (error instanceof GrammyError) return classifyRefusal(error);
  const wrapped = error instanceof HttpError ? error.error : error instanceof Error && error.cause;
  const cause = wrapped instanceof Error ? wrapped : error;
  return noAnswer(`Telegram's ${action}`, cause);
}

function classifyRefusal({ method, error_code: code, description, parameters }: GrammyError): ChannelError {
  const refusal = `Telegram refused ${method} (${code}: ${description})`;
  // A token of the wrong shape matches no route, so it gets a 404.
  if (code === 401 || (code === 404 && method === "getMe")) {
    return new ChannelError("auth", `${refusal}. Check the bot token with @BotFather, and apiRoot if you set it`);
  }
  if (code === 409) {
    const advice = "Another program is using this bot token: stop it, or give each program and account its own bot";
    return new ChannelError("transient", `${refusal}. ${advice}`);
  }
  if (parameters.migrate_to_chat_id !== undefined) {
    return new ChannelError("permanent", `${refusal}. The group's ID is now ${parameters.migrate_to_chat_id}`);
  }
  if (code === 400 && MARKUP_REFUSED.test(description)) return new ChannelError("markup", refusal);
  if (isFinalStatus(code)) return new ChannelError("permanent", refusal);
  const { retry_after: seconds } = parameters;
  return new ChannelError("transient", refusal, seconds === undefined ? undefined : seconds * 1000);
}
