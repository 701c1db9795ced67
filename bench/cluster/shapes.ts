import { bare } from "./rig/bare.ts";
import { compare } from "./rig/compare.ts";
import { bursts, singly } from "./rig/measure.ts";

const SHAPES = { floor: bare("floor"), "object per session": bare("sessions"), "8 partitions": bare("partitions") };

/** What each way of laying turns out on Restate costs, before any product is added. */
export const shapes = ({ repeats, quick }) =>
  compare(SHAPES, {
    warmUp: bursts(1),
    loads: {
      "Bare traffic, 100 chats at once, after one round": bursts(quick ? 1 : 4),
      "Bare traffic, 100 chats at once, the rounds after those": bursts(quick ? 1 : 8),
      "Bare traffic, one turn at a time": singly(quick ? 20 : 100),
    },
    repeats: quick ? 1 : repeats,
  });
