"""The line to the proxy door. The other end is src/capture/proxy/python-messages.ts."""

import _socket
import json
import os

settings = json.loads(os.environ["OFFTAPE_PROXY"])
ADDRESS = ("127.0.0.1", settings["port"])
LIVE = settings["live"]


def ask(kind, **fields):
    """Sends one message and returns the answer, or None once the run has ended.

    Each has a connection of its own, which is safe across threads and forks.
    """
    line = json.dumps({"credential": settings["credential"], "kind": kind, **fields}) + "\n"
    connection = _socket.socket()
    try:
        connection.settimeout(60)
        connection.connect(ADDRESS)
        connection.sendall(line.encode())
        return json.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
    except (OSError, ValueError):
        return None
    finally:
        connection.close()


def tell(kind, **fields):
    ask("tell", event={"kind": kind, **fields})


def passes(host, port):
    """Whether this is an allowed host or one of the program's own servers."""
    return bool(ask("passes", host=host, port=port))


def authority(host, port):
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def refuse(host, port, reason):
    """Counts a miss, and returns the message for the error that the program gets."""
    place = authority(host, port) if port else host
    tell("refused", method="CONNECT", url=f"tcp://{place}", reason=reason)
    return f"ERR_OFFTAPE_MISS: offtape refused {place}: {reason}"
