"""Refuses, and reports, every connection that neither goes to the door nor is allowed."""

import errno
import re
import sys
import weakref
from _socket import AF_INET, AF_INET6, SOCK_STREAM, getservbyname

from . import door, trust
from .names import as_text, is_address, is_local, names_of
from .patching import after_import, around

# A request line, the preface of HTTP/2, or a TLS hello that offers HTTP.
_HTTP = re.compile(rb"[A-Z]+ \S+ HTTP/[12]\.|\x16\x03.*(\x08http/1\.1|\x00\x10\x00\x05\x00\x03\x02h2)", re.S)

# Sockets to loopback that have sent nothing yet. One that turns out to speak HTTP is no database.
_silent = weakref.WeakKeyDictionary()


def _check(host, port):
    host = as_text(host)
    if is_local(host) or not door.settings["guards"]:
        return
    port = int(port) if str(port).isdigit() else getservbyname(port)
    names = [*names_of.get(host, ()), host]
    if not any(door.passes(name, port) for name in names):
        reason = "Python connected directly, with a client that offtape cannot capture"
        raise ConnectionRefusedError(errno.ECONNREFUSED, door.refuse(names[0], port, reason))


def _check_socket(sock, address):
    if sock.family in (AF_INET, AF_INET6) and isinstance(address, tuple):
        _check(*address[:2])


def _on_audit(event, args):
    # These also come from code that goes around the socket module, as gevent does.
    if event in ("socket.connect", "socket.sendmsg", "socket.sendto"):
        # Connecting a datagram socket sends nothing: it is how programs learn their own address.
        if event != "socket.connect" or args[0].type == SOCK_STREAM:
            _check_socket(*args)


def _check_first_bytes(host, port, data):
    if _HTTP.match(bytes(memoryview(data)[:8192])) and not door.passes(host, port):
        reason = "Python spoke HTTP directly, with a client that offtape cannot capture"
        raise ConnectionResetError(errno.ECONNRESET, door.refuse(host, port, reason))


def _watch_sends(socket_class):
    @around(socket_class, "send", "sendall")
    def send(original, sock, data, *args, **kwargs):
        if sock in _silent:
            _check_first_bytes(*_silent[sock], data)
            _silent.pop(sock, None)
        return original(sock, data, *args, **kwargs)


def _is_watched(address):
    return door.settings["guards"] and address[:2] != door.ADDRESS and is_local(as_text(address[0]))


def _note_loopback(sock, address):
    if sock.family not in (AF_INET, AF_INET6) or sock.type != SOCK_STREAM or not isinstance(address, tuple):
        return
    if address[:2] == door.ADDRESS:
        trust.note_door_socket(sock)
    elif _is_watched(address):
        _silent[sock] = (as_text(address[0]) or "localhost", address[1])


@after_import("socket")
def _guard_sockets(socket):
    _watch_sends(socket.socket)

    @around(socket.socket, "connect", "connect_ex")
    def connect(original, sock, address):
        # The audit event comes only after a name has been looked up.
        if isinstance(address, tuple) and isinstance(address[0], str) and not is_address(address[0]):
            _check_socket(sock, address)
        try:
            return original(sock, address)
        finally:
            _note_loopback(sock, address)

    @around(socket, "create_connection")
    def create_connection(original, address, *args, **kwargs):
        _check(*address)
        return original(address, *args, **kwargs)

    @around(socket.socket, "listen")
    def listen(original, sock, *args):
        original(sock, *args)
        if sock.family in (AF_INET, AF_INET6):
            door.tell("listening", port=sock.getsockname()[1])


@after_import("ssl")
def _guard_tls(ssl):
    _watch_sends(ssl.SSLSocket)

    @around(ssl.SSLContext, "wrap_socket")
    def wrap_socket(original, context, sock, *args, **kwargs):
        wrapped = original(context, sock, *args, **kwargs)
        if sock in _silent:
            _silent[wrapped] = _silent.pop(sock)
        return wrapped


@after_import("asyncio.base_events")
def _guard_asyncio(module):
    @around(module.BaseEventLoop, "create_connection")
    async def create_connection(original, loop, factory, host=None, port=None, **kwargs):
        if host and port:
            _check(host, port)
        return await original(loop, factory, host, port, **kwargs)


@after_import("asyncio.sslproto")
def _guard_asyncio_tls(module):
    heard = weakref.WeakSet()

    @around(module._SSLProtocolTransport, "write")
    def write(original, transport, data):
        if transport not in heard:
            heard.add(transport)
            peer = transport.get_extra_info("peername")
            if isinstance(peer, tuple) and _is_watched(peer):
                _check_first_bytes(*peer[:2], data)
        return original(transport, data)


@after_import("uvloop")
def _guard_uvloop(module):
    """uvloop connects in C, where there are no audit events."""

    @around(module.Loop, "create_connection")
    async def create_connection(original, loop, factory, host=None, port=None, **kwargs):
        if host and port:
            _check(host, port)
        transport, protocol = await original(loop, factory, host, port, **kwargs)
        if (as_text(host), port) == door.ADDRESS:
            trust.note_door_socket(transport.get_extra_info("socket"))
        return transport, protocol


sys.addaudithook(_on_audit)
