import { z } from "zod";

const days = z.number().min(1);

export const retentionSchema = z
  .object({ fateDays: days, journalDays: days, inboxDays: days, transcriptDays: days })
  .partial();
