"""Ways to carry messages. `read` gives one message's bytes, or None once the server has closed."""

import asyncio
import select
import socket
import struct

import websockets

from . import TIMEOUT_S

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10


def open_socket(port, receive_buffer_bytes=None):
    connection = socket.socket()
    if receive_buffer_bytes:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer_bytes)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.settimeout(TIMEOUT_S)
    connection.connect(("127.0.0.1", port))
    return connection


class Tcp:
    def __init__(self, port, receive_buffer_bytes=None):
        self.socket = open_socket(port, receive_buffer_bytes)
        self.stream = self.socket.makefile("rb")

    @staticmethod
    def frame(message):
        return struct.pack(">I", len(message)) + message

    def write(self, message):
        self.socket.sendall(self.frame(message))

    def trickle(self, data):
        for byte in data:
            self.socket.sendall(bytes([byte]))

    def read(self):
        header = self.stream.read(4)
        return self.stream.read(int.from_bytes(header, "big")) if header else None

    def peek(self):
        """What has arrived since the last `read`."""
        is_waiting = select.select([self.socket], [], [], 0)[0]
        return self.socket.recv(1 << 20, socket.MSG_PEEK) if is_waiting else b""

    def close(self):
        self.stream.close()
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()


class WebSocket:
    """Through the `websockets` library, which checks the handshake and every frame."""

    def __init__(self, port):
        async def connect():
            url = f"ws://127.0.0.1:{port}/ws"
            return await websockets.connect(
                url, sock=open_socket(port), max_size=None, max_queue=None, ping_interval=None
            )

        self.loop = asyncio.new_event_loop()
        self.connection = self.wait(connect())

    def wait(self, step):
        return self.loop.run_until_complete(asyncio.wait_for(step, TIMEOUT_S))

    def write(self, message):
        self.wait(self.connection.send(message))

    def read(self):
        try:
            return self.wait(self.connection.recv())
        except websockets.ConnectionClosed:
            return None

    def close(self):
        if not self.loop.is_closed():
            self.wait(self.connection.close())
            self.loop.close()


class RawWebSocket(Tcp):
    """For frames that no library would send. The test writes UPGRADE itself."""

    UPGRADE = (
        b"GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        b"Sec-WebSocket-Key: ZW5kIHRvIGVuZCB0ZXN0cw==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    MASK = b"\x11\x22\x33\x44"

    def __init__(self, port):
        super().__init__(port)
        self.upgraded = False
        self.pongs = []

    @classmethod
    def frame(cls, payload, opcode=BINARY, final=True):
        assert len(payload) < 126
        masked = bytes(byte ^ cls.MASK[index % 4] for index, byte in enumerate(payload))
        return bytes([final << 7 | opcode, 0x80 | len(payload)]) + cls.MASK + masked

    def read(self):
        if not self.upgraded:
            assert self.stream.readline().startswith(b"HTTP/1.1 101")
            while self.stream.readline().strip():
                pass
            self.upgraded = True
        while header := self.stream.read(2):
            opcode, size = header[0] & 0x0F, header[1]
            if size >= 126:
                size = int.from_bytes(self.stream.read(2 if size == 126 else 8), "big")
            payload = self.stream.read(size)
            if opcode == BINARY:
                return payload
            if opcode == PONG:
                self.pongs.append(payload)
            if opcode == CLOSE:
                break
        return None


TRANSPORTS = {
    "tcp": Tcp,
    "ws": WebSocket,
    "raw ws": RawWebSocket,
    "narrow tcp": lambda port: Tcp(port, receive_buffer_bytes=64 << 10),  # soon backs up
}
