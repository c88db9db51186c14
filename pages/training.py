"""How each model was trained."""

from ssm_core.locales.translator import Message
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.widgets import show_tabs
from ssm_ui.shell import render_page
from ssm_ui.training.cards import show_cards
from ssm_ui.training.losses import show_losses
from ssm_ui.training.runs import show_runs

with render_page("training"):
    results = get_recorded_results()
    views = {
        Message("training_page.curves"): lambda: show_runs(results),
        Message("training_page.cards"): lambda: show_cards(results),
        Message("training_page.losses"): show_losses,
    }
    show_tabs(views, "training_tab")
