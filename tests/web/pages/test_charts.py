from hypothesis import given
from hypothesis import strategies as st

from mapreduce.views.timeline import Span, rows_of
from mapreduce.web.pages.charts import bar_chart, told_apart


@given(st.sets(st.lists(st.sampled_from(["The History of ", "Volume ", "1", "2"])).map("".join)))
def test_different_names_get_different_labels(names):
    assert len(set(told_apart(names).values())) == len(names)


def test_a_phrase_is_wrapped_and_not_cut():
    chart = bar_chart("Top", [("and the lord spake unto moses saying", 2)], "Count")
    (label,) = chart.layout["yaxis"]["ticktext"]
    assert label == "\u2068and the lord spake unto\u2069<br>\u2068moses saying\u2069"


def test_a_timeline_orders_lanes_by_number_and_never_hides_one_bar_under_another():
    spans = [
        Span("worker 10", 0, 1, "Map", "a"),
        Span("worker 2", 0, 2, "Map", "b"),
        Span("worker 2", 1, 3, "Map", "c"),
        Span("worker 2", 2, 4, "Map", "d"),
    ]
    assert [[span.name for span in row] for row in rows_of(spans)] == [["b", "d"], ["c"], ["a"]]
