import { z } from "zod";
import { BadJsonError } from "../../channels/json.ts";
import { isDamage } from "../../storage/database.ts";
import type { ProtocolError } from "../../visualizations/chat/protocol.ts";
import { StorageUnavailableError } from "../decisions/decision.ts";
import { UserError } from "../errors.ts";
import type { Log } from "../log.ts";
import { KeyReusedError } from "../rules/idempotency.ts";

const STATUS = { invalid: 400, unavailable: 503, internal: 500 } as const;

/** What a client is told about an error. The detail of one that is not theirs goes only to the log. */
export function describeProblem(error: unknown, log: Log): ProtocolError {
  if (error instanceof z.ZodError) return { code: "invalid", message: z.prettifyError(error) };
  if (error instanceof UserError || error instanceof BadJsonError) return { code: "invalid", message: error.message };
  if (error instanceof StorageUnavailableError || isDamage(error))
    return { code: "unavailable", message: error.message };
  log.error({ err: error }, "a request failed");
  return { code: "internal", message: "The gateway failed to handle that. Its log says why." };
}

export function httpProblem(error: unknown, log: Log): { status: 400 | 422 | 500 | 503; message: string } {
  const { code, message } = describeProblem(error, log);
  return { status: error instanceof KeyReusedError ? 422 : STATUS[code], message };
}
