"""What a lease and a guest have in common: a connection that brings news, and takes orders back."""

from cuelight.daemon.clients.connection import Connection
from cuelight.protocol import wire
from scenes.messages import Order

PING = wire.line(wire.Ping())


class Speaker:
    description: str  # for a refusal, such as "on a lease"

    def __init__(self, connection: Connection, hello: wire.LeaseHello) -> None:
        self.connection = connection
        connection.on_close = self._closed
        connection.read_lines(self._read, wire.LARGEST_PAYLOAD)
        connection.keep_open(PING if hello.heartbeat else b"")

    def obey(self, order: Order) -> None:
        self.connection.write(wire.line(order))

    def _hear(self, message: wire.Upward) -> None:
        raise NotImplementedError

    def _closed(self) -> None:
        raise NotImplementedError

    def _read(self, line: bytes) -> None:
        try:
            message = wire.read_upward(line)
        except ValueError as error:
            self.connection.refuse(f"a bad message {self.description}: {error}")
            return
        if isinstance(message, wire.Error):
            self.connection.write(wire.line(message))
        elif message:
            self._hear(message)
