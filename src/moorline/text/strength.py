"""Strength is how well an event explains a name. A definition or creation outranks a mention."""

DEFINED = 9  # declared with a keyword, or a file's creation
SHAPED = 8  # a function known by its shape, as in C or Java
DESCRIBED = 7  # a label that prose explains
ASSIGNED = 6  # a constant or variable
TOUCHED = 2  # a file edited or read; an error code in a failure
SEEN = 1
SECOND_HAND = 2  # taken off a definition in a search hit, in prose or in the old half of an edit
IN_A_TEST = 1  # taken off a definition in a test file, which is often a mock's
