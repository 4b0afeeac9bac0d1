import pytest
from hypothesis import HealthCheck, settings

from moorline.platforms import IS_WINDOWS
from tests.support.needs import posix_only
from tests.support.transcripts import Claude
from tests.support.world import World

if IS_WINDOWS:  # these drive hosts, a browser or `fork`
    collect_ignore = ["live", "wine", "ports/test_view.py", "store/test_trials.py"]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def session(world):
    return Claude(world)


@pytest.fixture
def scripted(world):
    """A world whose policy lets scripts do what is otherwise confirmed on a terminal."""
    world.policy("allow_scripts = true\n")
    return world


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix"):
        posix_only()
