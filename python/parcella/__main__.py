"""The `parcella` command."""

import os
import sys
import warnings

from parcella import _core


def _as_console_warning(message: Warning | str, *_: object, **__: object) -> str:
    return f"warning: {message}\n"


def main() -> int:
    warnings.formatwarning = _as_console_warning  # Those of the readers that Python lends.
    return _core.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
