import { GrammyError, HttpError } from "grammy";
import { ChannelError, UnansweredError } from "../contract.ts";
import { isFinalStatus, noAnswer } from "../shared/http.ts";

const MARKUP_REFUSED = /can't parse entities|entities_too_long|entity url|wrong message entity/i;

/** A request was refused because its group has become the supergroup `chatId`. */
export class UpgradedError extends ChannelError {
  constructor(
    message: string,
    readonly chatId: number,
  ) {
    super("permanent", message);
  }
}

/** Says how a failed call should be treated. The cause is left behind, because it holds the URL and so the token. */
export function toChannelError(error: unknown, action: string, token: string): ChannelError {
  const classified = classify(error, action);
  const { failure, message, retryAfterMs } = classified;
  const masked = message.replaceAll(token, "[token]").replaceAll(encodeURIComponent(token), "[token]");
  if (classified instanceof UpgradedError) return new UpgradedError(masked, classified.chatId);
  return classified instanceof UnansweredError
    ? new UnansweredError(masked)
    : new ChannelError(failure, masked, retryAfterMs);
}

/** Whether a call failed for the given reason. Telegram tells its errors apart by their text alone. */
export function failedBecause(error: unknown, reason: string): boolean {
  return error instanceof ChannelError && error.message.includes(reason);
}

/** Rethrows any error but those which say that the work is done already. */
export function unless(...reasons: string[]): (error: unknown) => void {
  return (error) => {
    if (!reasons.some((reason) => failedBecause(error, reason))) throw error;
  };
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
  const { migrate_to_chat_id: chatId } = parameters;
  if (chatId !== undefined) return new UpgradedError(`${refusal}. The group's ID is now ${chatId}`, chatId);
  if (code === 400 && MARKUP_REFUSED.test(description)) return new ChannelError("markup", refusal);
  if (isFinalStatus(code)) return new ChannelError("permanent", refusal);
  const { retry_after: seconds } = parameters;
  return new ChannelError("transient", refusal, seconds === undefined ? undefined : seconds * 1000);
}
