// `chartroom/machines`: the statecharts that the gateway runs. Each takes events that say when they happened (`at`),
// and emits effects for its host to carry out.
import type { ConnectionSignal } from "./connection.ts";
import type { Timed } from "./deadlines.ts";
import type { DeliverySignal } from "./delivery.ts";
import type { RouterSignal } from "./router.ts";

export { type ConnectionEffect, connectionMachine } from "./connection.ts";
export { type DeliveryEffect, deliveryMachine } from "./delivery.ts";
export { type RouterEffect, routerMachine } from "./router.ts";
export type { Input as SessionInput } from "./session/context.ts";
export type { SessionEffect, SessionEvent } from "./session/events.ts";
export { sessionMachine } from "./session/machine.ts";

export type ConnectionEvent = Timed<ConnectionSignal>;
export type DeliveryEvent = Timed<DeliverySignal>;
export type RouterEvent = Timed<RouterSignal>;
