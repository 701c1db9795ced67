import { z } from "zod";
import { positive, secret } from "../fields.ts";
import { httpUrl } from "../shared/settings.ts";

export const discordSettings = z.object({ token: secret, apiRoot: httpUrl, maxLinesPerMessage: positive }).partial();
