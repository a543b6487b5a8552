from functools import partial

import pytest

from state.support import toy


@pytest.fixture
def local(tmp_path):
    """Makes settings for a state folder."""
    return partial(toy, f"state={tmp_path / 'state'}")


@pytest.fixture
def cluster(bootstrap, prefix):
    return partial(toy, f"bootstrap={bootstrap}", f"prefix={prefix}")


@pytest.fixture(params=["local", "cluster"])
def either(request):
    return request.getfixturevalue(request.param)
