import type { IdForm } from "../../../channels/naming.ts";
import { PLATFORMS } from "../../../channels/registry.ts";
import { entriesAt, type RoomEntry } from "../../../channels/room-layout.ts";
import { valueAt } from "../key-path.ts";
import { restricts } from "../narrowing.ts";
import { roomEntries, type WrittenEntry } from "../room-entries.ts";
import { idOnChannel } from "../sender-ids.ts";
import { getOrCreate, oncePer, own } from "../setting.ts";
import { adviceOn, type Flaw, type SettingsBlock, type Survey } from "./survey.ts";

const NO_TOPICS: IdForm = { spell: () => undefined, example: "", advice: "these keys in the room's own entry" };

function formOf(survey: Survey, channel: string, { level }: WrittenEntry): IdForm | undefined {
  const naming = survey.naming(channel);
  if (naming) return level.key === "topics" ? (naming.topic ?? NO_TOPICS) : naming.room;
  const example = PLATFORMS.get(channel)?.rooms && PLATFORMS.get(channel)?.naming.room.example;
  return example ? { example, spell: (id) => (level.idPattern.test(id) ? id : undefined) } : undefined;
}

const mapOf = ({ path, settings }: SettingsBlock, entry: WrittenEntry): Record<string, RoomEntry> =>
  entriesAt(valueAt(settings, entry.path.slice(path.length, -2)) ?? {}, entry.level.key) ?? {};

/** For each ID in a map of rooms, the first key that spells it. */
const firstKeys = oncePer((_map: object) => new Map<string, string>());

/** Whether a room whose entry is not found gets in all the same, and with more than the entry gives it. */
function wouldBeMissed(survey: Survey, block: SettingsBlock, entry: WrittenEntry, isTaken: boolean): boolean {
  const { channel, accounts, path, settings } = block;
  const anyRoom = own(mapOf(block, entry), "*");
  const opens = (other: WrittenEntry): boolean => other.ids.includes("*") || other.settings.groupPolicy === "open";
  const isOpen =
    survey.channels.traits(channel).policyListsRooms &&
    (accounts.some((account) => account.get("groupPolicy").value === "open") ||
      roomEntries(channel, settings, path).some(opens));
  if (!isTaken && !anyRoom && !isOpen && entry.level.key !== "topics") return false;
  return restricts(entry.settings) || (entry.settings.requireMention === true && anyRoom?.requireMention === false);
}

/** Reports an entry whose key is no room's ID. If the key is one in another spelling, gives the spelling to use. */
function checkEntry(survey: Survey, block: SettingsBlock, entry: WrittenEntry): string | undefined {
  const { channel } = block;
  const form = formOf(survey, channel, entry);
  const key = entry.ids.at(-1) ?? "*";
  if (!form || (key === "*" && form !== NO_TOPICS)) return undefined;
  const bare = (name: string): string =>
    idOnChannel(name.trim(), channel, survey.channels.traits(channel)) ?? name.trim();
  const report = (flaw: Flaw, isTaken: boolean): undefined => {
    survey.report(entry.path, flaw, wouldBeMissed(survey, block, entry, isTaken));
  };

  const id = form.spell(bare(key));
  if (form === NO_TOPICS) return report([`rooms on ${channel} have no topics`, adviceOn(form)], false);
  if (id === undefined) {
    const what = entry.level.key === "topics" ? "topic" : entry.level.of;
    return report([`${JSON.stringify(key)} is not a ${what}'s ID on ${channel}`, adviceOn(form)], false);
  }
  const map = mapOf(block, entry);
  const first = getOrCreate(firstKeys(map), id, () => key);
  const winner = !form.keepsSpelling && own(map, id) ? id : first;
  if (winner !== key) return report([`${JSON.stringify(winner)} is the same room`, "Merge the two entries"], true);
  return form.keepsSpelling ? bare(key) : id;
}

/** The policy that an entry sets, or gets from `"*"` beside it or from the entries around it. */
function policyAt(block: SettingsBlock, entry: WrittenEntry): RoomEntry["groupPolicy"] {
  const { outer } = entry;
  return entry.settings.groupPolicy ?? own(mapOf(block, entry), "*")?.groupPolicy ?? (outer && policyAt(block, outer));
}

/** Under `open` nobody is looked up in a list. */
function checkOpenList(survey: Survey, block: SettingsBlock, entry: WrittenEntry): void {
  const { allowFrom } = entry.settings;
  if (!allowFrom || allowFrom.includes("*")) return;
  const groupPolicy = policyAt(block, entry);
  const policies = block.accounts.map((account) => groupPolicy ?? account.get("groupPolicy").value);
  if (!policies.includes("open")) return;
  survey.findings.warn(
    [...entry.path, "allowFrom"],
    'keeps nobody out, since groupPolicy is "open" there, and only says who may give commands. ' +
      'To admit no others, set groupPolicy to "allowlist" beside it.',
  );
}

/** Checks the keys of rooms, and respells those that can be, in place. */
export function checkRooms(survey: Survey): void {
  for (const block of survey.blocks()) {
    const entries = roomEntries(block.channel, block.settings, block.path);
    for (const entry of entries) checkOpenList(survey, block, entry);
    const checked = entries.map((entry) => ({ entry, map: mapOf(block, entry), id: checkEntry(survey, block, entry) }));
    for (const { entry, map, id } of checked) {
      const key = entry.ids.at(-1);
      if (id === undefined || key === undefined || id === key) continue;
      map[id] = entry.settings;
      Reflect.deleteProperty(map, key);
    }
  }
}
