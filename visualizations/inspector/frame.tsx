import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { openSocket } from "../console/secret.ts";
import { type InspectionChoice, MAX_SESSIONS, SESSIONS_LEFT_OUT, SOCKET_PATH, toParams } from "./protocol.ts";

interface FrameProps {
  url: URL;
  choice: InspectionChoice;
  onDetach(this: void, problem?: string): void;
}

/**
 * Stately's page in a sandbox, fed from a socket. The package's own browser adapter would open it as a window that can
 * navigate ours, post to whatever origin that window has reached, and forget the actors after 200 events.
 */
export function InspectorFrame({ url, choice, onDetach }: FrameProps): VNode {
  const frame = useRef<HTMLIFrameElement>(null);
  const [isAttached, setAttached] = useState(false);
  const [isFull, setFull] = useState(false);

  useLayoutEffect(() => {
    let socket: WebSocket | undefined;
    const disconnect = (): void => {
      if (socket) socket.onclose = null;
      socket?.close();
    };
    const greeted = ({ source, origin, data }: MessageEvent<{ type?: string } | null>): void => {
      const page = frame.current?.contentWindow;
      if (source !== page || origin !== url.origin || data?.type !== "@statelyai.connected") return;
      // A page that greets again has reloaded, and a new socket introduces the actors to it afresh.
      disconnect();
      setFull(false);
      socket = openSocket(`${SOCKET_PATH}?${toParams(choice).toString()}`);
      socket.onopen = () => setAttached(true);
      socket.onmessage = (message) => {
        const inspected = JSON.parse(String(message.data)) as { event?: { type: string } };
        if (inspected.event?.type === SESSIONS_LEFT_OUT) setFull(true);
        page?.postMessage(inspected, url.origin);
      };
      socket.onclose = ({ reason }) => onDetach(reason || "The connection to the gateway was lost.");
    };
    addEventListener("message", greeted);
    return () => {
      removeEventListener("message", greeted);
      disconnect();
    };
  }, []);

  const status = isAttached
    ? `Attached. The page below is from ${url.host}, and gets ${choice.reveal ? "message text and" : "no message text or"} real IDs.`
    : `Waiting for ${url.host}, which needs the internet…`;
  return (
    <main class="inspection">
      <header class="top">
        <p role="status">{status}</p>
        <button type="button" onClick={() => onDetach()}>
          Detach
        </button>
      </header>
      {isFull && (
        <p class="offline" role="alert">
          Only the first {MAX_SESSIONS} sessions are shown. To see another, open it in the console and start the
          inspector from there.
        </p>
      )}
      <iframe ref={frame} title="Stately inspector" sandbox="allow-scripts allow-same-origin" src={url.href} />
    </main>
  );
}
