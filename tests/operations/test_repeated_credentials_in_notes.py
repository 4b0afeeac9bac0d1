"""An agent cannot save, bare, a credential that its session was given."""

import pytest

from tests.support.server import serving
from tests.support.transcripts import Claude

VALUE = "vx9klq2zp8wm47"


@pytest.mark.parametrize("is_archived", [False, True])
def test_a_note_that_repeats_a_credential_of_its_session_is_refused(world, is_archived):
    session = Claude(world)
    session.user(f"the password is {VALUE}")
    session.save()
    if is_archived:
        world.run("sync")
    with serving(world) as tools:
        refusal = tools.error("mem_save", title="Deploying", content=f"Run ./deploy {VALUE}")
        tools("mem_save", title="Deploying", content="Run ./deploy")
    assert "holds a credential (password)" in refusal
    assert world.files_holding(VALUE) == []
