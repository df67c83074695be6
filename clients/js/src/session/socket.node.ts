import NodeSocket from "ws";

// Like a browser's, it gives one message to a task. So the code after an `await` runs before the
// next message is read.
export function openSocket(url: URL, maxMessageBytes: number): WebSocket {
  const options = { maxPayload: maxMessageBytes, allowSynchronousEvents: false };
  const socket = new NodeSocket(url, { ...options, perMessageDeflate: false });
  return socket as unknown as WebSocket;
}
