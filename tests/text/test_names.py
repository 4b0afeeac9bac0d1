import pytest

from moorline.errors import Invalid
from moorline.text import dates, names, sentences


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("async def fetch_rows(db):", "fetch_rows"),
        ("class Ledger(Base):", "Ledger"),
        ("MAX_DAYS: int = 30", "MAX_DAYS"),
        ("export const useCart = () => {", "useCart"),
        ("export type CartLine = {", "CartLine"),
        ("  async loadCart(id: string): Promise<Cart> {", "loadCart"),
        ("func (s *Store) ListAll(ctx context.Context) error {", "ListAll"),
        ("type Store struct {", "Store"),
        ("pub(crate) fn parse_header<'a>(raw: &'a str) -> Header {", "parse_header"),
        ("pub trait Sink {", "Sink"),
        ("    public static List<Order> findOrders(String id) throws IOException {", "findOrders"),
        ("public record OrderLine(int id) {}", "OrderLine"),
        ("static struct node *find_node(struct tree *t, int key)\n{", "find_node"),
        ("#define RING_SIZE 64", "RING_SIZE"),
        ("    12\tint ring_push(struct ring *r) {", "ring_push"),
    ],
)
def test_definitions_are_found_in_each_language(code, name):
    assert name in [found.name for found in names.definitions(code)]


@pytest.mark.parametrize(
    "text",
    [
        "if (is_ready(x)) {",
        "the function returns early",
        "rows = fetch_rows(db)",
        "return find_node(t, 1);",
    ],
)
def test_uses_and_prose_define_nothing(text):
    assert list(names.definitions(text)) == []


def test_mentions_are_files_symbols_and_labels_but_not_words():
    found = names.mentions(
        "Plain words, e.g. v1.2 and 请运行build_all脚本 in ./src/a.py; "
        "obj.parseHTTP() is p3c2.\\nThis ends."
    )
    assert set(found) == {"build_all", "src/a.py", "parseHTTP", "p3c2"}


@pytest.mark.parametrize(
    ("text", "quote", "widened"),
    [
        (
            "Hello. Never push to main. Lunch is at noon today.",
            "push to main",
            "Never push to main.",
        ),
        ("Hello. Push to main. Kidding!", "Push to main", "Push to main. Kidding!"),
        ("Do not ever\npush to main.", "push to main", "Do not ever push to main."),
        (
            "Never do these:\n- drop tables\n- push to main",
            "push to main",
            "Never do these: - drop tables - push to main",
        ),
        ("Avoid risk, e.g. push to main.", "push to main", "Avoid risk, e.g. push to main."),
        ("好的。不要修改数据库。今天中午一起吃饭吧", "修改数据库", "不要修改数据库。"),
    ],
)
def test_a_quote_is_widened_so_that_it_keeps_its_never(text, quote, widened):
    assert sentences.widen(text, *sentences.locate(quote, text)) == widened


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14",
        "2026/3/14",
        "14 March 2026",
        "Mar 14, 2026",
        "14.03.2026",
        "3/14/2026",
        "2026年3月14日",
    ],
)
def test_a_date_is_read_however_it_is_spelled(spelling):
    assert dates.typed(spelling, "date") == "2026-03-14T00:00:00Z"


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("01/02/2026", "ambiguous"), ("March", "incomplete"), ("soon", "not a date")],
)
def test_a_date_that_reads_two_ways_is_refused(spelling, cause):
    with pytest.raises(Invalid, match=cause):
        dates.typed(spelling, "date")
