"""Sends HTTP clients to the door even when they ignore proxy variables. One function a library."""

import binascii

from . import door
from .patching import after_import, around

_CREDENTIAL = binascii.b2a_base64(f"offtape:{door.settings['credential']}".encode(), newline=False).decode()


def _is_captured(host, port):
    return (host, port) != door.ADDRESS and not door.passes(host, port)


def _connect_request(host, port):
    target = door.authority(host if host.isascii() else host.encode("idna").decode(), port)
    return f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nProxy-Authorization: Basic {_CREDENTIAL}\r\n\r\n".encode()


def _expect_tunnel(answer):
    # The door writes its answer in one piece, and nothing after it until the client speaks.
    if not answer.startswith(b"HTTP/1.1 200"):
        raise ConnectionRefusedError("offtape did not open a tunnel: its run may have ended")


def _create_connection(original, address, *args, **kwargs):
    host, port = address[0].strip("[]"), address[1]
    if not _is_captured(host, port):
        return original(address, *args, **kwargs)
    sock = original(door.ADDRESS, *args, **kwargs)
    sock.sendall(_connect_request(host, port))
    _expect_tunnel(sock.recv(4096))
    return sock


@after_import("http.client")
def _capture_http_client(module):
    """Also urllib and xmlrpc."""

    @around(module.HTTPConnection, "__init__")
    def init(original, connection, *args, **kwargs):
        original(connection, *args, **kwargs)
        around(connection, "_create_connection")(_create_connection)


@after_import("urllib3.util.connection")
def _capture_urllib3(module):
    """Also requests and botocore."""
    around(module, "create_connection")(_create_connection)


@after_import("httpcore")
def _capture_httpcore(module):
    """httpx, and so the OpenAI, Anthropic and MCP SDKs."""

    @around(getattr(module, "SyncBackend", None), "connect_tcp")
    def connect_tcp(original, backend, host, port, *args, **kwargs):
        if not _is_captured(host, port):
            return original(backend, host, port, *args, **kwargs)
        stream = original(backend, *door.ADDRESS, *args, **kwargs)
        stream.write(_connect_request(host, port))
        _expect_tunnel(stream.read(4096))
        return stream

    @around(getattr(module, "AnyIOBackend", None), "connect_tcp")
    @around(getattr(module, "TrioBackend", None), "connect_tcp")
    async def connect_tcp_async(original, backend, host, port, *args, **kwargs):
        if not _is_captured(host, port):
            return await original(backend, host, port, *args, **kwargs)
        stream = await original(backend, *door.ADDRESS, *args, **kwargs)
        await stream.write(_connect_request(host, port))
        _expect_tunnel(await stream.read(4096))
        return stream


@after_import("aiohttp.connector")
def _capture_aiohttp(module):
    @around(module.TCPConnector, "connect")
    async def connect(original, connector, request, *args, **kwargs):
        if request.proxy is None:
            request.proxy = type(request.url)(door.settings["url"])
        return await original(connector, request, *args, **kwargs)
