import numpy as np
import pytest

from ssm_core.charts.heatmap import compute_minimum_width, plot_token_heatmap
from ssm_core.matcher.protocol import Heatmap


def make_uniform_heatmap(tokens, unit="char"):
    weights = np.full((len(tokens),) * 2, 1 / len(tokens))
    return Heatmap("self-attention", unit, (0, 0), tokens, tokens, weights)


@pytest.mark.parametrize("size", [1, 12, 50, 51, 120, 200])
def test_every_token_is_labelled_with_legible_spacing(size):
    tokens = list(("看看天天向上" * 40)[:size])
    chart = plot_token_heatmap(make_uniform_heatmap(tokens))
    rows, columns = chart.layout.yaxis.ticktext, chart.layout.xaxis.ticktext
    assert "".join(rows) == "".join(columns).replace("<br>", "") == "".join(tokens)
    assert len(set(chart.data[0].y)) == size
    assert 18 * len(rows) < chart.layout.height < 1100


def test_the_log_scale_and_hidden_diagonal_do_not_mutate_the_weights():
    heatmap = make_uniform_heatmap(list("一二三四五六七八九十"))
    cells = plot_token_heatmap(heatmap, log_scale=True, hide_diagonal=True).data[0]
    assert np.isnan(cells.z.diagonal()).all()
    assert (cells.z[0, 1], cells.customdata[0, 1]) == pytest.approx((-1, 0.1))
    assert (heatmap.weights == 0.1).all()


def test_printed_values_are_weights_and_have_room():
    heatmap = make_uniform_heatmap(list("一二三四"))
    chart = plot_token_heatmap(heatmap, log_scale=True, hide_diagonal=True, print_values=True)
    assert list(chart.data[0].text[0]) == ["", "0.25", "0.25", "0.25"]
    assert compute_minimum_width(chart) > compute_minimum_width(plot_token_heatmap(heatmap))
    assert (
        plot_token_heatmap(make_uniform_heatmap(["a"] * 51), print_values=True).data[0].text is None
    )


def test_a_long_token_keeps_the_chart_size_bounded():
    chart = plot_token_heatmap(make_uniform_heatmap(["x" * 900, "y"], "en"))
    assert max(chart.layout.width, chart.layout.height) < 1100


def test_a_vertical_label_does_not_split_a_grapheme_cluster():
    chart = plot_token_heatmap(make_uniform_heatmap(["🇯🇵", "👋🏿", "发票"] * 10, "word"))
    assert chart.layout.xaxis.ticktext[:3] == ("🇯🇵", "👋🏿", "发<br>票")
