"""This module asks a model for the questions that a note answers.

Indexed beside it, they let a search in other words find it.
"""

from moorline.files import template
from moorline.recall.sources import Chat
from moorline.records import Note
from moorline.text.budget import clip


def questions_for(note: Note, model: Chat) -> str:
    reply = model(template("prompts/questions.md"), f"{note.title}\n{clip(note.content, 3_000)}")
    lines = [
        clip(line.strip(), 200)
        for line in reply.splitlines()
        if line.rstrip().endswith(("?", "？"))
    ]
    # Never empty, so that a rambling model is not asked again at every sync.
    return "\n".join(lines[:5]) or "?"
