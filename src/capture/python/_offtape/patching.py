"""Patches a module when the program imports it, so that start-up imports nothing on the program's behalf."""

import functools
import sys

_patches = {}


def after_import(*names):
    """Decorates a function that is to be called with each of these modules once it has loaded."""

    def register(patch):
        for name in names:
            _patches.setdefault(name, []).append(patch)
            if name in sys.modules:
                patch(sys.modules[name])
        return patch

    return register


def around(owner, *names):
    """Decorates a function that takes the place of these attributes. Its first argument is the original."""

    def replace(replacement):
        for name in names:
            if hasattr(owner, name):
                setattr(owner, name, _bind(replacement, getattr(owner, name)))
        return replacement

    return replace


def _bind(replacement, original):
    @functools.wraps(original)
    def patched(*args, **kwargs):
        return replacement(original, *args, **kwargs)

    return patched


class _Loader:
    def __init__(self, loader):
        self._loader = loader

    def __getattr__(self, name):
        return getattr(self._loader, name)

    def exec_module(self, module):
        name = module.__spec__.name
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for patch in _patches[name]:
            patch(module)


class _Finder:
    def __init__(self):
        # Tracing agents also ask every other finder, this one included.
        self._finding = set()

    def find_spec(self, name, path=None, target=None):
        if name not in _patches or name in self._finding:
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec


sys.meta_path.insert(0, _Finder())
