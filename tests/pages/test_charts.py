from mapreduce.web.pages.charts import Span, timeline


def test_a_timeline_orders_lanes_by_number_and_never_hides_one_bar_under_another():
    spans = [
        Span("worker 10", 0, 1, "Map", "a"),
        Span("worker 2", 0, 2, "Map", "b"),
        Span("worker 2", 1, 3, "Map", "c"),
        Span("worker 2", 2, 4, "Map", "d"),
    ]
    chart = timeline("Tasks", spans, {"Map": "--map", "Reduce": "--reduce"})
    names = [name.strip("\u2068\u2069") for name in chart.layout["yaxis"]["ticktext"]]
    assert names == ["worker 2", "worker 2", "worker 10"]
    (bars,) = chart.data
    assert (bars["y"], bars["base"], bars["x"]) == ([2, 0, 1, 0], [0, 0, 1, 2], [1, 2, 2, 2])
