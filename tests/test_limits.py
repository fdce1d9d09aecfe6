import builtins
import io
import os

import pytest

from keras_nli.limits import usable_cores

QUOTA = "/sys/fs/cgroup/cpu.max"


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 32)])
def test_a_containers_quota_counts(quota, cores, monkeypatch):
    usable_cores()  # Its import must see the real files.
    with monkeypatch.context() as host:
        host.setattr(os, "cpu_count", lambda: 32)
        host.setattr(os, "sched_getaffinity", lambda _: set(range(32)), raising=False)
        host.setattr(os.path, "exists", lambda path: path == QUOTA)
        host.setattr(builtins, "open", lambda *_, **__: io.StringIO(quota))
        found = usable_cores()
    assert found == cores
