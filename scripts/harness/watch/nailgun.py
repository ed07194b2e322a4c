"""A client for Bloop's server, which speaks Nailgun: nailgun.py SOCKET COMMAND [ARGUMENT...]"""
import os
import select
import socket
import struct
import sys


def main(address: str, command: str, *arguments: str) -> int:
    with socket.socket(socket.AF_UNIX) as server:

        def send(kind: bytes, text: str) -> None:
            server.sendall(struct.pack(">Ic", len(text.encode()), kind) + text.encode())

        server.connect(address)
        for argument in arguments:
            send(b"A", argument)
        send(b"D", os.getcwd())
        send(b"C", command)
        while True:
            # The server hangs up on a client without a heartbeat.
            while not select.select([server], [], [], 0.5)[0]:
                send(b"H", "")
            length, kind = struct.unpack(">Ic", server.recv(5, socket.MSG_WAITALL))
            text = server.recv(length, socket.MSG_WAITALL) if length else b""
            if kind == b"X":
                return int(text)
            sys.stdout.buffer.write(text)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
