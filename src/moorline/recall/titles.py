"""What a session is called."""

from moorline.records import Hit, Session
from moorline.store.views import ArchiveView
from moorline.text.budget import clip, one_line
from moorline.text.sentences import sentences

_TITLE_BYTES = 80
_PROMPTS_READ = 4
_TELLING_CHARS = 25  # "commit this" and "/review" say too little


def title(archive: ArchiveView, session: Session) -> str:
    """The host's title for it, or else the start of the first request that says something."""
    titles = [fact.value for fact in archive.facts(session.id) if fact.name == "title"]
    if titles:
        return clip(titles[-1], _TITLE_BYTES)
    prompts = archive.events(archive.lookup.first_prompts(session.id, _PROMPTS_READ))
    if not prompts:  # it began with a plan, or a summary
        prompts = archive.events(archive.outline(session.id).of_kind("plan", "message").ids()[:1])
    texts = [prompt.text[:1_000].lstrip("# ") for prompt in prompts]
    telling = next((text for text in texts if len(text) >= _TELLING_CHARS), "".join(texts[:1]))
    first = "".join(sentences(telling)[:1])
    return clip(first if len(first) >= _TELLING_CHARS else one_line(telling), _TITLE_BYTES)


def added(archive: ArchiveView, hits: list[Hit]) -> list[Hit]:
    """`hits`, each naming its session. A subagent's names the session that it worked for."""
    named: dict[tuple[str, str], tuple[str, str]] = {}
    for host, name in {(hit.host, hit.session) for hit in hits if hit.session}:
        session = archive.session(host, name)
        if session and session.parent:
            session = archive.session(host, session.parent) or session
        if session:
            named[host, name] = archive.short_name(session), title(archive, session)
    with_names = []
    for hit in hits:
        short, heading = named.get((hit.host, hit.session), ("", ""))
        with_names.append(hit._replace(short_session=short, session_title=heading))
    return with_names
