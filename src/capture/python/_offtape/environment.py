"""Shows the coordinator this process's variables, so that it knows their secrets."""

import os
import sys

from . import door
from .patching import after_import, around

_told = set(os.environ.items())


def _on_audit(event, args):
    if event != "os.putenv":
        return
    name, value = map(os.fsdecode, args)
    # pytest sets this one three times a test, and mock.patch.dict sets every variable again.
    if name != "PYTEST_CURRENT_TEST" and (name, value) not in _told:
        _told.add((name, value))
        door.tell("environment", variables={name: value})


@after_import("dotenv.main")
def _watch_dotenv(module):
    """dotenv_values and pydantic-settings read a file without setting any variable."""

    @around(module.DotEnv, "dict")
    def read(original, self):
        variables = original(self)
        door.tell("environment", variables={name: value for name, value in variables.items() if value})
        return variables


door.tell("environment", variables=dict(os.environ))
sys.addaudithook(_on_audit)
