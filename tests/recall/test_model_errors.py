"""What a model's command says as it fails reaches the user."""

import sys

import pytest

from moorline.errors import ModelError
from moorline.models.program import Program


def failure(source):
    with pytest.raises(ModelError) as raised:
        Program([sys.executable, "-c", source], 30, lambda: None)("", "")
    return str(raised.value)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_the_end_of_what_a_failing_command_printed_is_shown(stream):
    shown = failure(
        f"import sys; print('chatter\\n' * 99999, 'No such model', file=sys.{stream}); exit(2)"
    )
    assert 'status 2, and said "chatter No such model"' in shown


def test_a_failing_command_shows_no_credential_and_cannot_steer_the_terminal():
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    shown = failure(f"exit('\\x1b[2J Bad token {token}')")
    assert "Bad token" in shown
    assert token not in shown
    assert "\x1b" not in shown
