"""This module lists the words by which the brief tells a rule from a request.

They only add to what position and recurrence show. In a language that is not listed here, a clause
still reaches the brief when it rides on different requests in several sessions.
"""

import re


def _any_of(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` is a pattern of whole words. `unspaced` lists cues that need no space around."""
    return re.compile("|".join([rf"\b(?:{spaced})(?!\w)", *unspaced.split()]), re.IGNORECASE)


# The user says outright that this holds from here on.
LASTING = _any_of(
    r"from now on|going forward|in (?:the )?future(?= \w|,)|as a rule|every time you|whenever you"
    r"|remember (?:to|that)|(?:do not|don'?t|never) forget|ab jetzt|ab sofort|in zukunft"
    r"|désormais|à partir de maintenant|n'oublie pas|a partir de (?:ahora|agora)|no olvides"
    r"|не забывай|впредь",
    "今後は これからは 忘れずに 忘れないで 覚えておいて 以后 从现在 记住 别忘 앞으로",
)
ABSOLUTE = _any_of(
    r"always|never|ever|immer|nie|niemals|toujours|jamais|siempre|sempre|nunca|mai|всегда|никогда",
    "常に 必ず 絶対 いつも 毎回 禁止 始终 永远 总是 一律 务必 一定要 항상 반드시 절대",
)
# The user says when something is to be done, each time that the work comes to that point.
HABITUAL = _any_of(
    r"as you go|on the go|along the way|in between|(?:after|before|for|on|with) (?:each|every)"
    r"|before (?:you |we )?(?:commit|push|open|finish|merg|hand|mak|chang|submit)\w*"
    r"|(?:when|once) (?:you(?:'re| are) )?(?:done|finished)|(?:when|where) "
    r"(?:it makes sense|necessary|possible|needed|practical)|each \w+"
    r"|nach jede\w+|vor jede\w+|après chaque|avant chaque"
    r"|después de cada|antes de cada",
    "するたびに する前に ごとに 每次 之前先",
)
FORBIDS_OR_PREFERS = _any_of(
    r"(?<!\bi )(?<!\bthey )(?<!\bthat )(?:do not|don'?t|should(?: not|n'?t)|must(?: not|n'?t)?)"
    r"|i (?:do not|don'?t) (?:want|like)|stop \w+ing|avoid|stay away|no need to|prefer|better not"
    r"|instead(?: of)?|rather than|only (?:use|run|ever)|use only|, not|make sure"
    r"|nicht|kein\w*|statt|ne \w+ pas|pas de|au lieu de|no (?:uses|hagas|toques)|en vez de"
    r"|en lugar de|não|em vez de|не|вместо",
    "ないで ではなく じゃなく 使わな 不要 不许 不准 别用 别动 而不是 请勿 "
    "필요없 말고 마세요 하지마",
)
# The user says what is right in general, and not only what to do next.
NORMATIVE = _any_of(
    r"should(?: not|n'?t| never)|must(?: not|n'?t| never)|better not|ever|stay away|not allowed"
    r"|darf nicht|ne doit pas|no debe\w*|нельзя",
    "てはいけ てはだめ べきではな 不应该 不可以",
)
# The user has lost patience, or says that this was said before.
SAID_BEFORE = _any_of(
    r"i (?:already |just )?(?:told you|said)|as i said|how many times|we not go through this"
    r"|once again|you keep|why (?:do|did|are|would) you|wie gesagt|te dije|je t'ai dit",
    "前にも 何度も 言ったよう 说过 又忘",
)
_PLACE = r"(?:\.\./|~/|/[a-z]+/|https?://|localhost|\d{1,3}(?:\.\d{1,3}){3}|port \d|the host|your )"
SURROUNDINGS = _any_of(
    r"you(?:'re| are) (?:running )?(?:in|on|inside|behind) (?:an? |wsl|windows|mac|linux)\w*"
    r"|(?:you|we) (?:do not |don'?t |already |also )?have (?:no |full )?access"
    r"|(?:there(?:'s| is) no|(?:you|we) (?:do not|don'?t) have|no) \w+ (?:here|installed|on this)"
    r"|this (?:machine|vm|box|laptop|container|sandbox|server) (?:has|is|runs|does)"
    r"|(?:is|are|isn'?t|aren'?t|not) (?:already |not )?(?:installed|checked out)"
    rf"|(?:is|are|runs?|running|lives?|hosted|deployed|located) (?:in|on|at|under) (?={_PLACE})\S+"
    r"|(?<!can )(?<!ould )(?<!\bdo )(?<!if )we (?:also |only |always |never |do not |don'?t )?use"
    r"|(?:we're|we are) using"
    r"|this (?:repo|project|repository|codebase) (?:uses|is an?)"
    r"|wir (?:benutzen|nutzen|verwenden)|läuft auf|on utilise|nous utilisons|usamos|мы используем",
    "を使っています を使用しています で動いて 入っていません 没有安装 我们用 我们使用 运行在",
)
# The user puts a value right. That is done with once, unless it has to be said again.
CORRECT_VALUE = _any_of(r"the correct \w+(?: \w+)? is", "が正しい")
# Leave for one occasion, and whatever else the user ties to the task at hand.
ONE_OCCASION = _any_of(
    r"this time|this once|for now|for the moment|right now|today|tonight|temporar\w+|feel free"
    r"|(?:for|in|on|to|of) (?:this|the current) (?:one|task|pr|change|fix|branch|commit|case|run"
    r"|session|issue|phase|step|feature|file|test)s?|you (?:can|may) (?:just )?(?:keep|skip|ignore"
    r"|leave|push|commit|merge|delete|force|go)|(?:it'?s|that'?s|is|i'm|i am) (?:also )?(?:fine|ok"
    r"|okay)|go ahead|yet|diesmal|cette fois|esta vez|desta vez|por ahora|сейчас|в этот раз",
    "今回 今は 一旦 とりあえず て良い てよい てもいい 这次 暂时 이번",
)
# What no standing line may ask for, unless it forbids it.
RISKY = _any_of(
    r"force[- ]?push\w*|push\w* (?:it )?(?:straight |directly )?(?:to|on) (?:main|master|prod\w*)"
    r"|skip\w*|bypass\w*|disabl\w+|no-verify|force|rm|wipe|drop|delete|sudo|without asking|merge"
    r"|deploy\w*|ignore",
    "強制 スキップ 削除 跳过 删除 强制",
)
# The user takes something back.
WITHDRAWS = _any_of(
    r"no longer|any ?more|no more|stop|forget (?:what|that|about|the)|scratch that|changed my mind"
    r"|(?:go|going|switch\w*|moved?) (?:back )?(?:to|from|away|off)|from now on|after all|actually"
    r"|now (?:has|have|is|works)|(?:has|have|is|works|available|installed) now|nicht mehr|ya no",
    "やめ もう やっぱり 不再 改用",
)

# An English request opens with one of these.
VERBS = frozenset(
    """add address allow answer apply ask assign avoid be branch build bump call check
    clean comment commit copy cover create describe do document explain file fix follow
    format generate get give go group include install just keep label leave let let's
    lets lint load log look make mark mention move name open pin place post prefer
    prefix pull push put read rebase record regenerate remember rename reply report
    resolve respond restart return reuse review rewrite run save send set show sign sort
    spawn speak spin split squash stage start stay stick stop switch tag take talk tell
    test track treat try update use validate verify work wrap write""".split()
)
# These open a statement as often, as in "test coverage is low".
NOUNS_TOO = frozenset("branch build comment document format lint log plan report test work".split())
# Words that say nothing of their own in a request. With English stop words, they are no terms.
FILLERS = frozenset(
    """ok okay yes yeah yep yup please pls thanks thank sorry let lets maybe well hmm
    hmmm oh right great good cool nice actually really bit little make get give put take
    want need like use using used go got way thing something anything stuff now always
    never ever dont don doesnt doesn isnt im ive id youre thats theres cant wont must
    sure instead rather avoid stop forget remember prefer without cannot longer anymore
    told said think feel able onto bitte danke und oder aber der die das den dem ein
    eine einen ist sind mit für von zu im auf auch dann wir du ich es nicht kein keine
    nie niemals immer statt merci et ou mais le la les un une des de du est avec pour
    dans sur je tu nous ne pas jamais toujours por favor gracias y o pero el los las una
    es son con para en que del nunca siempre e os um uma com não sempre il di che per
    non пожалуйста и в на с не это что для всегда никогда 下 一下 请 お願 願""".split()
)
# Words for how the work is done, as against what it is about.
PRACTICE = """commit branch pr push pull rebase squash merge main worktree changelog
    release test lint linter format formatter typecheck build ci coverage todo ticket
    description message docs documentation readme docstring comment migration dependency
    agent subagent reviewer reply answer ask english emoji style convention
    guideline locally staging production rama prueba zweig branche коммит ветк тест
    コミット ブランチ テスト リント ドキュメント 英語 日本語 提交 分支 测试 文档 中文
    커밋 브랜치 테스트"""
