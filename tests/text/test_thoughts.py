import re

from hypothesis import given
from hypothesis import strategies as st

from moorline.text import thoughts


def test_a_short_list_is_one_thought_under_its_lead_in():
    lead_in, items = thoughts.split("Two ways:\n1. A trigger.\n2. A ledger.")
    assert (lead_in.form, items.text, items.under) == ("lead-in", "1. A trigger. 2. A ledger.", 0)


def test_each_item_of_a_long_list_keeps_its_number_and_heading():
    items = "\n".join(f"{number}. {'Some words here ' * 9}end." for number in range(1, 5))
    heading, *rest = thoughts.split(f"## Rejected\n\n{items}\n")
    assert heading.form == "heading"
    assert [(thought.text[:2], thought.under) for thought in rest] == [
        (f"{n}.", 0) for n in range(1, 5)
    ]


def test_a_sentence_wrapped_at_a_margin_is_not_cut_at_the_wrap():
    text = (
        "Some opening words go here. " * 14
        + "Whatever happens you must never\ndrop the orders table."
    )
    assert any("never drop the orders table" in thought.text for thought in thoughts.split(text))


def test_chinese_is_cut_at_its_own_full_stops():
    found = thoughts.split("这是一段很长的背景说明文字。" * 30 + "不要修改数据库结构。")
    assert len(found) > 1
    assert all(thought.text.endswith("。") for thought in found)


@given(
    st.lists(
        st.sampled_from(
            ["\n", "\n\n", "- ", "1. ", "# ", "word", "End. ", ":", "x" * 300, "| a ", "  "]
        )
    )
)
def test_no_word_is_lost_or_moved(pieces):
    text = "".join(pieces)
    found = thoughts.split(text)
    assert re.findall(r"\w", " ".join(thought.text for thought in found)) == re.findall(r"\w", text)
    assert all(
        thought.under is None or thought.under < index for index, thought in enumerate(found)
    )


def test_an_items_number_on_a_line_of_its_own_is_kept():
    assert thoughts.split("1. \n" + "x" * 600)[0].text == "1."
