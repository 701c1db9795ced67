import { spellNumber } from "../../../channels/naming.ts";
import { readSenderKey, type SenderKey } from "../sender-keys.ts";
import { directEntries, holdsBackMore, newerHeldBack, type PolicyPlace, policyPlaces } from "./policies.ts";
import { claimFlaw, senderFlaw } from "./sender-lists.ts";
import type { Flaw, Survey } from "./survey.ts";

const BY_ID = 'Write "id:<sender>"';

function flawOn(survey: Survey, channel: string, { kind, value }: SenderKey): Flaw | undefined {
  const naming = survey.naming(channel);
  if (kind === "e164" && naming && naming.has !== "phoneNumbers") return [`${channel} gives no phone numbers`, BY_ID];
  if (kind === "username" && naming && naming.has !== "usernames") return [`${channel} gives no usernames`, BY_ID];
  return kind === "id" || kind === "channel" ? senderFlaw(survey, channel, value) : undefined;
}

/** The channels on which a key can match, or why there is none. */
function reachOf(survey: Survey, place: PolicyPlace, key: SenderKey): { channels: string[]; flaw?: Flaw } {
  const { kind, value } = key;
  const none = (flaw: Flaw): ReturnType<typeof reachOf> => ({ channels: [], flaw });
  if (value === "") return none(["it names nobody", BY_ID]);
  if (value === "*" || (kind === "channel" && /^[^:]*:\s*\*$/.test(value)))
    return none(["only a key of its own stands for everyone", 'Write "*"']);
  if (kind === "e164" && !spellNumber(value))
    return none([
      `${JSON.stringify(value)} is no phone number`,
      'Write it with its country code, as "e164:+15550001111"',
    ]);
  if ((kind === "name" || kind === "username") && value.includes("*")) return none(["a name is no pattern", BY_ID]);

  let channels = place.channel ? [place.channel] : [...new Set(place.accounts.map(({ channel }) => channel))];
  const [, prefix] = /^([^:]+):./s.exec(value) ?? [];
  const named = prefix !== undefined && (kind === "channel" || kind === "id") ? survey.channelNamed(prefix) : undefined;
  if (kind === "channel" && prefix === undefined) return none(["it lacks a part", 'Write "channel:<channel>:<id>"']);
  if (kind === "channel" && named === undefined) return none(survey.unknownChannel(prefix ?? "").flaw);
  if (named !== undefined && named !== (place.channel ?? named)) return none([`this chat is not on ${named}`, BY_ID]);
  if (named !== undefined) channels = [named];
  const flaws = channels.map((channel) => flawOn(survey, channel, key));
  return { channels: channels.filter((_, at) => !flaws[at]), flaw: flaws.includes(undefined) ? undefined : flaws[0] };
}

function isClaimable(survey: Survey, place: PolicyPlace, { kind, value }: SenderKey, channels: string[]): boolean {
  if (kind === "name" || kind === "username") return true;
  return channels.length > 0 && channels.every((channel) => claimFlaw(survey, channel, value, place.accounts));
}

function checkPlace(survey: Survey, place: PolicyPlace): void {
  for (const [name, policy] of Object.entries(place.toolsBySender ?? {})) {
    // WebChat's one sender is called so.
    if (name === "*" || (!place.channel && /^(?:id:)?operator$/.test(name))) continue;
    const path = [...place.sendersPath, name];
    const key = readSenderKey(name);
    const { channels, flaw } = reachOf(survey, place, key);
    const givesMore = (): boolean =>
      holdsBackMore(survey.config, place.otherwise, policy) || newerHeldBack(place.otherwise, policy).length > 0;
    if (flaw) survey.idleDenials.push(...newerHeldBack(policy, place.otherwise).map((tool) => ({ path, tool })));
    if (flaw) survey.report(path, flaw, holdsBackMore(survey.config, policy, place.otherwise));
    else if (isClaimable(survey, place, key, channels) && givesMore()) {
      const why = "anyone can take that name, so the entry can take tools away but gives none";
      survey.findings.warn(path, `${why}. To give tools, write "id:" and the sender's whole ID.`);
    }
  }
}

function checkDirectChats(survey: Survey): void {
  for (const block of survey.blocks()) {
    const entries = directEntries(block);
    const anyChat = entries.find(({ path }) => path.at(-1) === "*")?.settings.tools;
    for (const { path, settings } of entries.filter((entry) => !/^(?:\*|\d+)$/.test(String(entry.path.at(-1))))) {
      const policies = [settings.tools, ...Object.values(settings.toolsBySender ?? {})];
      const flaw: Flaw = ["it is not a direct chat's ID", 'Write the user\'s ID alone, such as "123456789"'];
      const restricts = policies.some((policy) => holdsBackMore(survey.config, policy, anyChat));
      survey.report(path, flaw, restricts);
      const held = new Set(policies.flatMap((policy) => newerHeldBack(policy, anyChat)));
      survey.idleDenials.push(...[...held].map((tool) => ({ path, tool })));
    }
  }
}

/** Checks whom each tool policy is for. */
export function checkToolSenders(survey: Survey): void {
  for (const place of policyPlaces(survey)) checkPlace(survey, place);
  checkDirectChats(survey);
}
