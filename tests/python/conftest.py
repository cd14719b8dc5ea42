import os
import signal
import subprocess
import sys

import pytest

from bench import DATA


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_not_ignored():
    """A script's background job starts with SIGINT ignored, and its children would inherit that.

    A handler is not inherited: with one installed here, every child gets the default disposition.
    """
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="session")
def shared_data():
    """The real data. A test that needs them takes this fixture, and never skips by itself."""
    if not DATA.is_dir():
        absent = f"the real data in {DATA} is absent; see docs/benchmarks.md"
        if os.environ.get("CI") == "true" and DATA.parent.is_dir():
            pytest.fail(absent)
        pytest.skip(absent)
    return DATA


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


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as context:
        yield context


@pytest.fixture
def browse(browser):
    from browsing import watched_page

    with watched_page(browser) as open_report:
        yield open_report
