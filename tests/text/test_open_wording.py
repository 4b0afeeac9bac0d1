"""The wordings by which a report leaves something open."""

import pytest

from moorline.text import open_wording


@pytest.mark.parametrize(
    ("report", "is_open"),
    [
        ("**Intentionally deferred:**\n- Caching the unwrapped key", True),
        ("The limit is raised. Now retry your push.", True),
        ("The migration hasn't been run yet.", True),
        ("The stream hasn't run long enough yet for the average to settle.", False),
    ],
)
def test_a_deferral_is_open_and_an_explanation_is_not(report, is_open):
    assert bool(list(open_wording.in_report(report))) == is_open
