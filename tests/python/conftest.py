import subprocess
import sys
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED_DATA


class CommandLine:
    """Runs the `parcella` command of the package under test."""

    program = (sys.executable, "-m", "parcella")

    def attempt(self, *arguments, **settings):
        call = [*self.program, *map(str, arguments)]
        return subprocess.run(call, capture_output=True, text=True, check=False, **settings)

    def __call__(self, *arguments, **settings):
        done = self.attempt(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done

    def error(self, *arguments, **settings):
        """The one message of a command that must fail."""
        done = self.attempt(*arguments, **settings)
        assert done.returncode == 1, done.stderr
        assert done.stderr.count("parcella: error:") == 1, done.stderr
        return done.stderr.partition("parcella: error:")[2].strip()


@pytest.fixture(scope="session")
def cli():
    return CommandLine()
