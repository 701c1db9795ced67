/**
 * What a key means and what holds when it is unset, each without a full stop. With `like`, the keys below it (or
 * below each of its entries) are described below that other key.
 */
export type Entry = readonly [meaning: string, unset?: string] | { meaning: string; unset?: string; like: string };

/** One value that `chartroom init` asks for. */
export interface Field {
  key: string;
  question: string;
  /** Makes it a secret, which `.env` holds under this name. */
  variable?: string;
  isOptional?: boolean;
  /** Typed with commas between the entries. */
  isList?: boolean;
}

/** What the config reference and `chartroom init` say about a built-in channel. */
export interface Manual {
  name: string;
  /** Its place in the reference and in the menu of `init`. */
  position: number;
  /** Its own keys, for the reference. */
  keys: Record<string, Entry>;
  fields: Field[];
  /** Keys that `init` writes without a question. */
  fixed?: Record<string, string>;
  /** What is left to do outside the config after `init`. */
  next?: string;
}

/** Where the reference describes the keys of a room. */
export const ROOMS = "channels.*.groups";

export const secretField = (key: string, variable: string, question: string): Field => ({ key, variable, question });

export const apiRoot = (usual: string): Entry => ["Another server for the platform's API", usual];
export const proxy = (usual: string): Entry => ["The URL of an HTTP or SOCKS5 proxy for this account", usual];

export const GROUP_DMS: Manual["keys"] = {
  dm: ["Direct chats with several people"],
  "dm.groupEnabled": ["Admits them", "`false`"],
  "dm.groupChannels": ["Admits only those with these IDs", "all"],
};
