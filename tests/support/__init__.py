"""Servers on loopback, and the means to run the binary against them."""

import pytest

pytest.register_assert_rewrite("support.binary")
