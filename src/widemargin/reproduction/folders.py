"""Where the workflow finds each paper's code."""

import pkgutil
from functools import cache

from widemargin import papers


@cache
def folders() -> dict[str, str]:
    """Each paper's folder within the package. The comparison on a user's own files is run like a paper."""
    names = [module.name for module in pkgutil.iter_modules(papers.__path__) if module.ispkg]
    return {name: f"papers/{name}" for name in names} | {"own_data": "reproduction/own_data"}


def package(paper: str) -> str:
    return f"widemargin.{folders()[paper].replace('/', '.')}"
