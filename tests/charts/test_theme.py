from ssm_core.charts import theme
from ssm_core.charts.theme import make_figure
from ssm_core.training.recipes import RECIPES


def test_no_model_has_the_colour_of_a_verdict():
    names = [*RECIPES, *(f"user-{number}" for number in range(20))]
    verdict_colours = {theme.MATCH_COLOUR, theme.UNSURE_COLOUR, theme.NO_MATCH_COLOUR}
    assert verdict_colours.isdisjoint(map(theme.get_model_colour, names))


def test_a_chart_adds_to_the_theme_without_losing_it():
    layout = make_figure(x="Epoch", xaxis={"title": {"standoff": 3}}, yaxis_tickformat=".0%").layout
    assert (layout.xaxis.title.text, layout.xaxis.title.standoff) == ("Epoch", 3)
    assert (layout.yaxis.tickformat, layout.yaxis.automargin) == (".0%", True)
    assert make_figure(margin={"r": 50}).layout.margin.l == make_figure().layout.margin.l
