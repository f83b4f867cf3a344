"""How a process ends: the one place where errors become exit codes, for the CLI and the hooks alike."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Callable

from auditor.core.errors import BUG, CANNOT_CHECK, AuditorError
from auditor.output.terminal import plain, refusal, wants_colour

INTERRUPTED, PIPE_CLOSED = 130, 141


def exit_code_of(work: Callable[[], int]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The work builds millions of objects that all live to the end; at the default setting, looking through them
    # for cycles takes a fifth of the time, and finds next to none.
    gc.set_threshold(5_000_000, 50, 50)
    try:
        code = work()
        sys.stdout.flush()
    except AuditorError as error:
        sys.stderr.write(refusal(error, wants_colour(sys.stderr)))
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return _silenced(PIPE_CLOSED)
    except (OSError, MemoryError) as error:
        cure = "Check the path, its permissions, and the free disk space and memory."
        sys.stderr.write(refusal(AuditorError(f"{str(error) or 'Out of memory'}.", cure)))
        return _silenced(CANNOT_CHECK)
    except Exception as error:
        if os.environ.get("AUDITOR_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        cure = "Nothing was checked. Run it again with AUDITOR_DEBUG=1, and report the output."
        sys.stderr.write(refusal(AuditorError(f"This is a bug in the auditor: {plain(repr(error))}.", cure)))
        return BUG
    finally:
        gc.freeze()  # or Python looks through them all several times more as it ends
    return code


def _silenced(code: int) -> int:
    """Python flushes stdout once more as it ends, which would fail again and change the code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return code
