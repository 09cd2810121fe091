"""Running the program on a store in PostgreSQL, over a connection that can be cut."""

import select
import socket
from contextlib import suppress
from dataclasses import replace
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from cli import Argument, Engram, Outcome
from postgres import Postgres


class Relay(ThreadingTCPServer):
    """A turn is all that one side says before the other speaks. One can be lost, with its line."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Line)
        self.far_port = port
        self.n_turns = self.lost_turn = 0
        Thread(target=self.serve_forever).start()


class Line(BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        near, relay, last = self.request, self.server, None
        with socket.create_connection(("127.0.0.1", relay.far_port)) as far, suppress(OSError):
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                speaker = select.select([near, far], [], [])[0][0]
                data = speaker.recv(1 << 20)
                if speaker is not last:
                    relay.n_turns += 1
                    if relay.n_turns == relay.lost_turn:
                        return
                if not data:
                    return
                (far if speaker is near else near).sendall(data)
                last = speaker


class ServerStage:
    """As the saboteur's Stage, for the same scenes. Its image is a copy of the database."""

    def __init__(self, engram: Engram, server: Postgres) -> None:
        self.engram, self.server = replace(engram, server=server), server
        self.relay = Relay(server.port)
        self.n_images = 0

    def close(self) -> None:
        self.relay.shutdown()
        self.relay.server_close()

    def photograph(self) -> str:
        self.n_images += 1
        image = f"image {self.n_images}"
        self.server.copy_database(self.engram.store, image)
        return image

    def restore(self, image: str) -> None:
        self.server.copy_database(image, self.engram.store)

    def run(self, *command: Argument, stdin: str = "") -> Outcome:
        return self.engram.run("--json", *command, status=None, stdin=stdin)

    def succeed(self, *command: Argument, stdin: str = "") -> Outcome:
        return self.engram.run("--json", *command, stdin=stdin)

    def run_and_lose(self, turn: int, *command: Argument, stdin: str = "") -> Outcome:
        """Turns count from 1. The program is free to connect again."""
        self.relay.n_turns, self.relay.lost_turn = 0, turn
        port = self.relay.server_address[1]
        address = self.engram.address.replace(f":{self.server.port}/", f":{port}/")
        return self.run("--store", address, *command, stdin=stdin)
