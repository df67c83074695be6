export function openSocket(url: URL, _maxMessageBytes: number, _caFile?: string): WebSocket {
  return new WebSocket(url);
}
