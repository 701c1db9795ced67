import { z } from "zod";
import { count, lenient, longWait, platformId, positive } from "../../channels/fields.ts";
import { duration, isTimeZone, parseDuration, ZONE_EXPECTED } from "./times.ts";

// Release 0.1.0 loaded files with any value here, so a bad one is warned of and does not refuse the file.

const clockTime = (pattern: RegExp): z.ZodString => z.string().regex(pattern, 'expected a time such as "09:00"');

const activeHours = z
  .object({
    start: clockTime(/^(?:[01]?\d|2[0-3]):[0-5]\d$/),
    end: clockTime(/^(?:(?:[01]?\d|2[0-3]):[0-5]\d|24:00)$/),
    timezone: z.string().refine((zone) => ["user", "local"].includes(zone) || isTimeZone(zone), ZONE_EXPECTED),
  })
  .partial();

const SHORTEST_HEARTBEAT_MS = 1000;
const isOffOrSlow = (text: string): boolean => (parseDuration(text, "m") || Infinity) >= SHORTEST_HEARTBEAT_MS;

export const heartbeatSchema = z
  .object({
    every: duration("m").refine(isOffOrSlow, 'expected at least "1s", or "0m" for none'),
    prompt: z.string(),
    target: z.string(),
    to: platformId,
    accountId: platformId,
    directPolicy: z.enum(["allow", "block"]),
    activeHours,
    session: z.string(),
    isolatedSession: z.boolean(),
    model: z.string(),
    timeoutSeconds: longWait,
  })
  .partial();

export const defaultHeartbeatSchema = heartbeatSchema.extend({ agentId: platformId.optional() });

const failureAlert = z
  .object({ enabled: z.boolean(), after: positive, channel: z.string(), to: platformId, accountId: platformId })
  .partial();

export const cronSchema = z
  .object({
    enabled: lenient(z.boolean()),
    skipMissedJobs: lenient(z.boolean()),
    sessionRetention: lenient(z.union([duration("h"), z.literal(false)], { error: 'expected "24h" or false' })),
    failureAlert: lenient(failureAlert),
    maxPerSender: lenient(count.clone()),
    minIntervalSeconds: lenient(positive.clone()),
  })
  .partial();
