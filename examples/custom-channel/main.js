// Set HELPDESK_TOKEN and HELPDESK_REPLY_URL. Then: node examples/custom-channel/main.js
import { createGateway } from "chartroom";
import { helpdesk } from "./helpdesk.js";

const gateway = await createGateway({
  channels: [helpdesk],
  config: {
    channels: {
      helpdesk: { token: "${HELPDESK_TOKEN}", replyUrl: "${HELPDESK_REPLY_URL}", dmPolicy: "open", allowFrom: ["*"] },
    },
    session: { dmScope: "per-channel-peer" },
  },
});

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void gateway.stop());
console.log(`The help desk's webhook is ${gateway.url}/helpdesk/default`);
