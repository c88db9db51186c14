"""The Your data page: score, deduplicate, search and fine-tune on uploads, and add models."""

from ssm_core.access import is_read_only
from ssm_core.locales.translator import Message
from ssm_ui.components.widgets import show_tabs
from ssm_ui.shell import render_page
from ssm_ui.your_data.datasets import show_datasets
from ssm_ui.your_data.duplicates import show_duplicates
from ssm_ui.your_data.faq_evaluation import show_faq_evaluation
from ssm_ui.your_data.finetuning import show_finetuning
from ssm_ui.your_data.models import show_models
from ssm_ui.your_data.scoring import show_scoring
from ssm_ui.your_data.search import show_search

with render_page("your_data"):
    views = {
        Message("your_data_tabs.scoring"): show_scoring,
        Message("your_data_tabs.duplicates"): show_duplicates,
        Message("your_data_tabs.search"): show_search,
        Message("your_data_tabs.faq_evaluation"): show_faq_evaluation,
        Message("your_data_tabs.finetuning"): show_finetuning,
        Message("your_data_tabs.models"): show_models,
    }
    if not is_read_only():
        views[Message("your_data_tabs.datasets")] = show_datasets
    show_tabs(views, "task")
