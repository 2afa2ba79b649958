"""Puts the run's variables back for a child that is given its own environment, as MCP clients' servers are."""

import json
import os

from .patching import after_import, around

_DOORS = "OFFTAPE_DOORS"
_NAMES = [_DOORS, "OFFTAPE_PRELOAD", *(name for run in json.loads(os.environ.get(_DOORS, "[]")) for name in run["replaced"])]
_VARIABLES = {name: os.environ[name] for name in _NAMES if name in os.environ}
# The child keeps its own value of these, behind the run's.
_PREFIXES = {
    "PYTHONPATH": (os.environ.get("OFFTAPE_PYTHON_HOOK", ""), os.pathsep),
    "NODE_OPTIONS": (os.environ.get("OFFTAPE_PRELOAD", ""), " "),
}


def _joining(env):
    own = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
    joined = {**own, **_VARIABLES}
    for name, (prefix, separator) in _PREFIXES.items():
        value = own.get(name, "")
        joined[name] = value if value.startswith(prefix) else separator.join(filter(None, (prefix, value)))
    return joined


@after_import("subprocess")
def _patch_subprocess(module):
    """asyncio, anyio and trio spawn through this too."""

    @around(module.Popen, "_execute_child")
    def execute_child(original, process, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest, **kwargs):
        if env is not None or _joining(os.environ) != os.environ:
            env = _joining(os.environ if env is None else env)
        return original(process, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest, **kwargs)


@around(os, "execve", "posix_spawn", "posix_spawnp")
def _execute(original, path, argv, env, **kwargs):
    return original(path, argv, env if env is None else _joining(env), **kwargs)
