import { OAuth2Client, type TokenPayload } from "google-auth-library";
import { ChannelError } from "../contract.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { transportTo } from "./auth.ts";
import type { GoogleChatSettings } from "./settings.ts";

const CHAT = "chat@system.gserviceaccount.com";

/** For a project number Chat signs the token itself. For an address Google's sign-in does, and names Chat in it. */
const SIGNERS = {
  "project-number": { certs: `https://www.googleapis.com/service_accounts/v1/metadata/x509/${CHAT}`, issuers: [CHAT] },
  "app-url": {
    certs: "https://www.googleapis.com/oauth2/v1/certs",
    issuers: ["accounts.google.com", "https://accounts.google.com"],
  },
};

/** Says why a request's `Authorization` is not from Chat for this app, if it is not. Rejects if it cannot tell. */
export type Verifier = (authorization: string | null) => Promise<string | undefined>;

export function createVerifier(
  { audienceType, audience, appPrincipal, authRoot }: GoogleChatSettings,
  route: Route,
): Verifier {
  if (audienceType === undefined || !audience) {
    const advice = "set audienceType and audience to the app's authentication audience";
    throw new ChannelError("auth", `Google Chat's requests cannot be verified: ${advice}`);
  }
  const { certs: oauth2FederatedSignonPemCertsUrl, issuers } = SIGNERS[audienceType];
  const client = new OAuth2Client({
    endpoints: { oauth2FederatedSignonPemCertsUrl },
    transporterOptions: transportTo(authRoot, route),
  });

  /** Anyone can have Google issue a token for any address, so it matters whom it names. */
  const namesChat = ({ email, email_verified: isVerified, sub }: TokenPayload): boolean =>
    isVerified === true && (email === CHAT || (appPrincipal !== undefined && [email, sub].includes(appPrincipal)));

  return async (authorization) => {
    const token = /^Bearer +([\w-]+\.[\w-]+\.[\w=-]+)$/i.exec(authorization ?? "")?.[1];
    if (token === undefined) return "it has no bearer token";
    const { certs } = await client.getFederatedSignonCertsAsync();
    try {
      const claims = (await client.verifySignedJwtWithCertsAsync(token, certs, audience, issuers)).getPayload();
      if (claims && (audienceType === "project-number" || namesChat(claims))) return undefined;
      return `its token is for ${JSON.stringify(claims?.email)}, which is neither Chat nor appPrincipal`;
    } catch (error) {
      // Past its first words, the library's message quotes the token.
      return /^[\w' ]{0,26}\b/.exec(error instanceof Error ? error.message : "")?.[0] ?? "its token is not valid";
    }
  };
}
