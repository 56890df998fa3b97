"""What a test does where something that it needs is missing."""

import os
import unittest


def skip_without(need):
    """Skips the test, or fails it if GPUBENCH_TEST_REQUIRE lists what it needs."""
    if need in os.environ.get("GPUBENCH_TEST_REQUIRE", "").split(","):
        raise AssertionError(f"{need} is required, and missing")
    raise unittest.SkipTest(f"{need} is missing")
