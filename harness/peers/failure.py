"""The error for a peer's process that ended badly."""

from routelab.harness.system.processes import KilledError, describe_exit, was_killed

_LAST_CHARACTERS = 300


def failure(name: str, code: int, printed: str) -> RuntimeError:
    """A signal from outside is not the peer's fault."""
    kind = KilledError if was_killed(code) else RuntimeError
    last_words = printed.strip()[-_LAST_CHARACTERS:]
    return kind(f"{name} {describe_exit(code)}: {last_words}".removesuffix(": "))
