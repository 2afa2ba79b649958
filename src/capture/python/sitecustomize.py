"""Python runs this at start-up, because offtape puts this folder first on PYTHONPATH."""

import os
import sys


def _run_hidden_sitecustomize():
    """Imports the sitecustomize that this one is in front of, if there is one."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if "OFFTAPE_PROXY" in os.environ and sys.version_info >= (3, 8):
    import _offtape  # noqa: F401

_run_hidden_sitecustomize()
