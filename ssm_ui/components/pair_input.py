"""Inputs for a pair and for the models that score it, all bound to query parameters."""

from html import escape

import streamlit as st

from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.validation import MAX_SENTENCE_LENGTH
from ssm_ui.components.examples import EXAMPLES, GLOSSES
from ssm_ui.components.featured_models import list_visible_models, show_all_models_switch
from ssm_ui.components.language import get_language, get_model_title, localise, translate
from ssm_ui.components.sentences import render_differences
from ssm_ui.components.url_state import bind_choices, bind_text, get_bound_values

DEBOUNCE_DELAY = "150ms"  # the pause in typing after which a pair is scored
_FIELD_KEYS = "a", "b"
_INPUT_WIDTH = 60  # in Latin letters; a Chinese character counts as two
_POPOVER_WIDTH = 320  # pixels; fits a phone
# Reserved on a wide screen, so that typing over an example does not shift the page.
_GLOSS_HEIGHT = "clamp(0px, 100vw - 640px, 1.4rem)"
_CAPTION = """
<div class="input-caption" style="padding: 0 0.75rem; font-size: 0.875rem;
     min-height: {min_height}">{caption}</div>
"""


def set_pair(first: str, second: str) -> None:
    """Put `first` and `second` in the inputs. Call it only from a widget callback."""
    st.session_state.update(zip(_FIELD_KEYS, (first, second), strict=True))


def _render_input_captions(pair: list[str]) -> list[str]:
    """Render the full text of `pair` if it overflows the inputs, or else an example's glosses."""
    widths = [len(text) + sum(not char.isascii() for char in text) for text in pair]
    if max(widths) > _INPUT_WIDTH and max(map(len, pair)) <= MAX_SENTENCE_LENGTH:
        return list(render_differences(*pair))
    glosses = GLOSSES if get_language() == "en" else {}
    return [f'<i style="opacity: 0.7">{escape(glosses.get(text, ""))}</i>' for text in pair]


def show_pair_inputs() -> tuple[str, str]:
    example, columns = next(iter(EXAMPLES.values())), st.columns(2)
    fields = [column.container(gap="xxsmall") for column in columns]
    pair = [
        field.text_input(
            translate(f"pair_input.{key}"),
            placeholder=translate("pair_input.placeholder"),
            autocomplete="off",
            live=DEBOUNCE_DELAY,
            **bind_text(key, text),
        )
        for field, key, text in zip(fields, _FIELD_KEYS, example, strict=True)
    ]
    min_height = _GLOSS_HEIGHT if get_language() == "en" else "0"
    for field, caption in zip(fields, _render_input_captions(pair), strict=True):
        field.html(_CAPTION.format(min_height=min_height, caption=caption))
    return pair[0], pair[1]


def show_example_buttons() -> None:
    # A selection widget that tracks the inputs would fire again and overwrite fast typing.
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(translate("pair_input.examples"), width="content")
        for title, pair in EXAMPLES.items():
            st.button(localise(title), on_click=set_pair, args=pair, size="small")


def select_models(models: dict[str, ModelInfo]) -> list[str]:
    linked = {*get_bound_values("compare")}  # names, or titles
    keep = [name for name, info in models.items() if linked & {name, info.title}]
    with st.popover(translate("pair_input.models"), icon=":material/tune:", type="tertiary"):
        names = st.multiselect(
            translate("pair_input.compare"),
            placeholder=translate("pair_input.defaults"),
            width=_POPOVER_WIDTH,
            select_all=False,
            **bind_choices("compare", list_visible_models(models, keep), get_model_title),
        )
        show_all_models_switch()
        st.caption(translate("pair_input.naming"), width=_POPOVER_WIDTH)
    return names
