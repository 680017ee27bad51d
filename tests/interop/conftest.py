import signal
from collections.abc import Iterator
from contextlib import ExitStack

import pytest

# Under nohup the servers would inherit an ignored SIGHUP, and the tests of a closed terminal need the default.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def stack() -> Iterator[ExitStack]:
    """Closes what a test has started."""
    with ExitStack() as opened:
        yield opened
