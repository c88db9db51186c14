"""The Label page: decide pairs from a queue, and add the pairs to decide."""

from ssm_core.access import is_read_only
from ssm_core.locales.translator import Message
from ssm_core.storage.datasets import list_datasets
from ssm_ui.components.language import translate
from ssm_ui.components.widgets import show_read_only_notice, show_tabs
from ssm_ui.label.queues import show_queue
from ssm_ui.label.sources import show_pair_upload, show_question_upload
from ssm_ui.shell import render_page

with render_page("label"):
    views = {Message("label_page.queue"): show_queue} if list_datasets() else {}
    views[Message("label_page.upload")] = show_pair_upload
    views[Message("label_page.questions")] = show_question_upload
    if is_read_only():
        show_read_only_notice(translate("label_page.read_only"))
    else:
        show_tabs(views, "label_tab")
