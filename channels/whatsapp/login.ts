import { jidDecode } from "baileys";
import { type AccountContext, ChannelError, type LoginRequest } from "../contract.ts";
import { Lifetime } from "../shared/lifetime.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { AuthFolder, Device } from "./device.ts";
import { whatsappSettings } from "./settings.ts";
import { connect, VersionRejected } from "./socket.ts";
import { type Announcement, ClientVersion } from "./version.ts";

const INSTRUCTIONS = "On the phone, open WhatsApp, choose Linked devices, then Link a device, and scan this code.";

/** The new device lives in memory until it is linked, so a login that is given up changes nothing. */
export async function login(account: AccountContext, request: LoginRequest): Promise<string> {
  const settings = parseSettings("WhatsApp", whatsappSettings, account);
  const route = await routeOf(account);
  const folder = new AuthFolder(account, settings);
  if (folder.holdsDevice && !request.force) {
    throw new ChannelError("permanent", `${folder.path} holds a linked device already. Add --force to replace it`);
  }
  folder.create();
  const files = new Map<string, string>();
  const device = new Device(files);

  /** Resolves with why the connection ended, or with nothing if it got as far as being open. */
  async function attempt({ version, warning }: Announcement): Promise<unknown> {
    const lifetime = new Lifetime(new AbortController().signal);
    const socket = connect(account, { ...settings, version }, device, lifetime, route);
    socket.ev.on("connection.update", ({ qr, connection }) => {
      // With a retired version a code is still shown, and only the phone says that it could not link.
      if (qr) request.showCode(qr, warning ? `${warning}.\n${INSTRUCTIONS}` : INSTRUCTIONS);
      if (connection === "open") lifetime.end(null);
    });
    return lifetime.ended().catch((reason: unknown) => reason);
  }

  const versions = new ClientVersion(settings, route);
  let announced = await versions.current();
  let unlinked = await attempt(announced);
  if (unlinked instanceof VersionRejected && (await versions.renew(announced.version))) {
    announced = await versions.current();
    unlinked = await attempt(announced);
  }
  const number = jidDecode(device.creds.me?.id)?.user;
  if (number === undefined) {
    const cause = unlinked instanceof Error ? unlinked.message : "";
    const reasons = ["No phone was linked", cause.includes("QR") ? "The codes ran out" : cause, announced.warning];
    throw new ChannelError("permanent", reasons.filter(Boolean).join(". "));
  }
  // WhatsApp ends the connection after a scan, and the phone waits until the device has come back once.
  const problem = await attempt(announced);
  if (problem instanceof ChannelError && problem.failure === "auth") throw problem;
  device.saveCredentials();
  folder.replaceWith(files);
  return `+${number}`;
}
