import { checkBans } from "./bans.ts";
import { checkBindingNames } from "./bindings.ts";
import { checkRooms } from "./rooms.ts";
import { checkSendRules } from "./send-rules.ts";
import { checkSenderLists } from "./sender-lists.ts";
import type { Survey } from "./survey.ts";
import { checkToolNames } from "./tool-names.ts";
import { checkToolSenders } from "./tool-senders.ts";

/** Finds the rules that can never match. Each is respelled so that it does, refused, or warned of. */
export function checkMatchable(survey: Survey): void {
  checkSenderLists(survey);
  checkBans(survey);
  checkToolSenders(survey);
  checkToolNames(survey);
  checkSendRules(survey);
  // After the checks that name a room's key as it was written.
  checkRooms(survey);
  checkBindingNames(survey);
}
