export function openSocket(url: URL, _maxMessageBytes: number): WebSocket {
  return new WebSocket(url);
}
