import type { IdForm, Naming } from "../naming.ts";

function slackId(prefix: RegExp, pattern: RegExp, example: string): IdForm {
  return {
    example,
    spell(written) {
      const bare = written.replace(prefix, "").replace(/>$/, "");
      // Without its digit, an ID in lowercase cannot be told from a name such as "general".
      const id = /^[a-z]\d/.test(bare) ? bare.toUpperCase() : bare;
      return pattern.test(id) ? id : undefined;
    },
  };
}

export const naming: Naming = {
  sender: slackId(/^(?:user:|<@)/i, /^[UWB][A-Z0-9]+$/, "U0123456789"),
  room: slackId(/^(?:channel:|<#)/i, /^[CG][A-Z0-9]+$/, "C0123456789"),
  roomKinds: ["channel", "group"],
};
