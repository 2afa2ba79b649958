"""Makes every TLS client trust the door, and has the door's real call verified as that client asked."""

import collections
import os
import weakref

from . import door
from .patching import after_import, around

# What each context was given: files of authorities, and a client certificate.
_given = weakref.WeakKeyDictionary()
_trusting = weakref.WeakSet()
# asyncio shows a context no socket, so the door picks among this process's latest connections.
_door_ports = collections.deque(maxlen=512)


def note_door_socket(sock):
    _door_ports.append(sock.getsockname()[1])


def _path(path):
    return path and os.path.abspath(os.fsdecode(path))


@after_import("ssl")
def _watch_contexts(ssl):
    context_class = ssl.SSLContext
    load = context_class.load_verify_locations

    def given(context):
        return _given.setdefault(context, {"caPaths": [], "caTexts": []})

    @around(context_class, "load_verify_locations")
    def load_verify_locations(original, context, cafile=None, capath=None, cadata=None):
        original(context, cafile, capath, cadata)
        text = cadata if isinstance(cadata, str) else cadata and ssl.DER_cert_to_PEM_cert(bytes(cadata))
        for key, value in (("caPaths", _path(cafile)), ("caPaths", _path(capath)), ("caTexts", text)):
            if value and value not in given(context)[key]:
                given(context)[key].append(value)

    @around(context_class, "set_default_verify_paths")
    def set_default_verify_paths(original, context):
        original(context)
        given(context)["usesDefaults"] = True

    @around(context_class, "load_cert_chain")
    def load_cert_chain(original, context, certfile, keyfile=None, password=None):
        password = password() if callable(password) else password
        original(context, certfile, keyfile, password)
        if door.LIVE:
            # Read now: programs often delete these files once they are loaded.
            with open(certfile, encoding="latin-1") as cert, open(keyfile or certfile, encoding="latin-1") as key:
                passphrase = password if isinstance(password, str) else bytes(password or b"").decode()
                given(context)["identity"] = {"cert": cert.read(), "key": key.read(), "passphrase": passphrase}

    def prepare(context, host, ports):
        if context not in _trusting:
            load(context, cadata=door.settings["authority"])
            _trusting.add(context)
        if door.LIVE and ports:
            verifies = context.verify_mode != ssl.CERT_NONE
            door.ask("trust", host=host, ports=ports, trust={"verifies": verifies, **given(context)})

    @around(context_class, "wrap_socket")
    def wrap_socket(original, context, sock, server_side=False, *args, **kwargs):
        if not server_side and _peer(sock) == door.ADDRESS:
            prepare(context, None, [sock.getsockname()[1]])
        return original(context, sock, server_side, *args, **kwargs)

    @around(context_class, "wrap_bio")
    def wrap_bio(original, context, incoming, outgoing, server_side=False, server_hostname=None, *args, **kwargs):
        if not server_side:
            host = server_hostname.decode() if isinstance(server_hostname, bytes) else server_hostname
            prepare(context, host, list(_door_ports))
        return original(context, incoming, outgoing, server_side, server_hostname, *args, **kwargs)


def _peer(sock):
    try:
        return sock.getpeername()
    except OSError:
        return None
