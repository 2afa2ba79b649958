"""Records the program's own name look-ups, and answers them on replay."""

import re
from _socket import AF_INET, AF_INET6, SOCK_STREAM, gethostname, inet_pton

from . import door
from .patching import after_import, around

_LOOPBACK = re.compile(r"|localhost|.*\.localhost|(::ffff:)?127(\.\d+){3}|0\.0\.0\.0|::1?", re.I)

# The names behind the addresses that the program looked up, since --allow-host gives names.
names_of = {}


def as_text(host):
    return host.decode() if isinstance(host, (bytes, bytearray)) else host or ""


def is_local(host):
    return bool(_LOOPBACK.fullmatch(host)) or host == gethostname()


def is_address(host):
    try:
        return bool(inet_pton(AF_INET6 if ":" in host else AF_INET, host.partition("%")[0]))
    except OSError:
        return False


@after_import("socket")
def _patch_look_ups(socket):
    def look_up(host, port, resolve, addresses_in):
        """Resolves for real when live or allowed, and otherwise from the recording."""
        host = as_text(host)
        if is_local(host) or is_address(host):
            return [resolve(host)]
        recorded = None if door.LIVE else door.ask("addresses", host=host)
        addresses = []
        try:
            if door.LIVE or recorded == "allowed":
                answers = [resolve(host)]
                addresses = addresses_in(answers[0])
                return answers
            if recorded is None:
                reason = "Python looked up a name that the recording does not have"
                raise socket.gaierror(socket.EAI_NONAME, door.refuse(host, port, reason))
            addresses, answers = recorded, []
            for address in recorded:
                try:
                    answers.append(resolve(address))
                except socket.gaierror:
                    pass  # It is of another family than the one asked for.
            if not answers:
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            return answers
        finally:
            for address in addresses:
                names_of.setdefault(address, set()).add(host)
            if door.LIVE:
                door.tell("lookup", host=host, addresses=list(dict.fromkeys(addresses)))

    @around(socket, "getaddrinfo")
    def getaddrinfo(original, host, port, *args, **kwargs):
        def resolve(name):
            return original(name or host, port, *args, **kwargs)

        answers = look_up(host, port, resolve, lambda infos: [info[4][0] for info in infos])
        return [info for infos in answers for info in infos]

    @around(socket, "gethostbyname")
    def gethostbyname(original, host):
        return look_up(host, None, original, lambda address: [address])[0]

    @around(socket, "gethostbyname_ex")
    def gethostbyname_ex(original, host):
        if door.LIVE or is_local(host):
            return look_up(host, None, original, lambda answer: answer[2])[0]
        return host, [], [info[4][0] for info in socket.getaddrinfo(host, None, AF_INET, SOCK_STREAM)]
