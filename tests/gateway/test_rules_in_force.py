"""A rule that the user adds applies at once to what is already stored."""

import pytest


@pytest.mark.parametrize("way", ["off", "excluded", "not allowed"])
def test_a_granted_project_is_no_longer_served_once_it_is(scripted, way):
    world, api = scripted, scripted.repository("api")
    with world.open(api) as memory:
        memory.notes.save("The walrus plan", "Confidential.")
    with world.open() as memory:
        memory.projects.grant("api")
        assert [hit.pointer for hit in memory.recall.search("walrus")] == ["api:n1"]
        if way == "off":
            world.run("project", "off", cwd=api)
        elif way == "excluded":
            world.policy('exclude = ["~/api"]')
        else:
            world.policy('allow_list_only = true\nallow = ["~/shop"]')
        assert not memory.recall.search("walrus")


def test_a_new_secret_pattern_hides_the_paths_of_stored_events(world, session):
    session.user("Fix the badge").edit("badges/ACME-271828.py", "a", "b").save()
    assert any("ACME-271828" in path for event in world.events() for path in event.paths)
    world.policy("secret_patterns = ['ACME-\\d{6}']")
    (path,) = {path for event in world.events() for path in event.paths}
    assert "badges/" in path and "271828" not in path
