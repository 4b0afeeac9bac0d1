"""The sieve must never lose a literal, since each stands for a way of finding a credential."""

import random

from moorline.text.secrets import cues, pairs, phrases, places
from moorline.text.secrets.sieve import Sieve

LITERALS = [*cues.ASCII_STEMS, *places.LITERALS, *pairs.LITERALS, *phrases.WALLET_CUES]


def test_it_finds_what_a_search_for_each_literal_finds():
    rng, sieve = random.Random(0), Sieve(LITERALS)
    pieces = [*LITERALS, *(one[1:] for one in LITERALS), *(one[:-1] for one in LITERALS)]
    pieces += [b" ", b"x", b"_", b"9", b"\n", "é".encode()] * 20
    for _ in range(3_000):
        text = b"".join(rng.choices(pieces, k=rng.randrange(8)))
        assert sieve.found_in(text) == {one for one in LITERALS if one in text}
