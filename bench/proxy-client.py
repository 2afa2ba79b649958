"""Usage: proxy-client.py CLIENT URL CALLS   GETs URL0, URL1... and prints the time taken and a digest of the bodies."""

import hashlib
import json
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

start = time.perf_counter()
bodies = CLIENTS[client]()
ms = (time.perf_counter() - start) * 1000
print(json.dumps({"ms": ms, "digest": hashlib.sha256(b"".join(bodies)).hexdigest()}))
