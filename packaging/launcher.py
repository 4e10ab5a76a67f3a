"""Where a PyInstaller build starts."""

import os
import sys

from dsdesk.__main__ import main


def _leave_no_trace_in_children() -> None:
    """With the bundle's libraries, a browser or a script's own tools could crash."""
    if sys.platform == "linux":
        # The loader has read it by now, so this process still finds them.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    # With these, another dsdesk that this one starts would count on the path that was just removed.
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]


if __name__ == "__main__":
    _leave_no_trace_in_children()
    main()
