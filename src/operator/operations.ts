import { z } from "zod";
import { platformId } from "../../channels/fields.ts";
import { BLOCK_OPERATIONS } from "./blocks.ts";
import { DELETION_OPERATIONS } from "./deletion/operations.ts";
import { dismissFailures } from "./dismiss.ts";
import { JOB_OPERATIONS } from "./jobs/operations.ts";
import { operation } from "./operation.ts";
import { approvePairing, rejectPairing, revokePairing } from "./pairing.ts";
import { retryFailure } from "./retry.ts";
import { sendInput, sendText } from "./send.ts";
import { locateSession, resetByKey } from "./sessions.ts";
import { TASK_OPERATIONS } from "./task-operations.ts";
import { USAGE_OPERATIONS } from "./usage.ts";

export type { Operation, OperationPorts } from "./operation.ts";

const optionalId = platformId.optional();

/** What an operator can change, by its path under `/api`. The CLI calls the same ones when no gateway is running. */
export const OPERATIONS = {
  ...TASK_OPERATIONS,
  ...BLOCK_OPERATIONS,
  ...DELETION_OPERATIONS,
  ...USAGE_OPERATIONS,
  ...JOB_OPERATIONS,
  send: operation(sendInput, sendText),
  "sessions/reset": operation(z.object({ key: z.string() }), (ports, { key }) => resetByKey(ports, key)),
  "failed/retry": operation(z.object({ id: z.string() }), (ports, { id }) => retryFailure(ports, id)),
  "failed/dismiss": operation(
    z.union([z.object({ id: z.string() }), z.object({ all: z.literal(true) })]),
    dismissFailures,
  ),
  /** Afterwards the state directory has all that is stored, or one session. */
  "catch-up": operation(z.object({ key: z.string().optional() }), async ({ reader, stores }, { key }) =>
    reader.read(key === undefined ? "all" : [locateSession(stores.stateDir, key).key], () => ({})),
  ),
  "pairing/approve": operation(
    z.object({ channel: z.string(), code: z.string(), accountId: optionalId, notify: z.boolean().optional() }),
    approvePairing,
  ),
  "pairing/reject": operation(
    z.object({ channel: z.string(), code: z.string(), accountId: optionalId }),
    rejectPairing,
  ),
  "pairing/revoke": operation(
    z.object({ channel: z.string(), senderId: platformId, accountId: optionalId }),
    revokePairing,
  ),
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]["run"]>[1];
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]["run"]>>;
