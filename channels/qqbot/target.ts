import { ChannelError, type Destination } from "../contract.ts";

export type Scene = "c2c" | "group" | "channel";

const TARGET = /^(?:(c2c|group|channel):)?([\w-]+)$/;

/** A bare ID is a person's, as in a pairing request. */
export function sceneOf(target: string): { scene: Scene; id: string } {
  const [, scene = "c2c", id] = TARGET.exec(target.trim()) ?? [];
  if (id !== undefined) return { scene: scene as Scene, id };
  const advice = "use c2c:<openid>, group:<openid> or channel:<id>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a QQ target: ${advice}`);
}

export function parseTarget(target: string): Destination {
  const { scene, id } = sceneOf(target);
  return { to: `${scene}:${id}` };
}
