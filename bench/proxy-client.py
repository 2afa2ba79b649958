"""Usage: proxy-client.py CLIENT URL CALLS   GETs URL0, URL1... and prints the times and a digest of the bodies."""

import hashlib
import json
import os
import ssl
import subprocess
import sys
import time
import urllib.request

import requests

client, url, calls = sys.argv[1], sys.argv[2], int(sys.argv[3])
session, context = requests.Session(), ssl.create_default_context()
CLIENTS = {
    "curl": lambda: [subprocess.check_output(["curl", "--silent", f"{url}[0-{calls - 1}]"])],
    "requests": lambda: [session.get(f"{url}{n}").content for n in range(calls)],
    "urllib": lambda: [urllib.request.urlopen(f"{url}{n}", context=context).read() for n in range(calls)],
}


def proxy_cpu_ms():
    """Unlike the time on the clock, this holds still on a busy machine. offtape is this process's parent."""
    with open(f"/proc/{os.environ.get('PROXY_PID', os.getppid())}/stat") as stat:
        user, system = stat.read().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


start, cpu_start = time.perf_counter(), proxy_cpu_ms()
bodies = CLIENTS[client]()
ms = (time.perf_counter() - start) * 1000
cpu_ms = proxy_cpu_ms() - cpu_start
print(json.dumps({"ms": ms, "cpuMs": cpu_ms, "digest": hashlib.sha256(b"".join(bodies)).hexdigest()}))
