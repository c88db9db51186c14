"""An architecture's diagram, beside the trace of the visitor's pair and the branch ablations."""

from html import escape

import streamlit as st

from ssm_core import InputError, Matcher
from ssm_core.data.corpora import CORPORA
from ssm_core.locales.descriptions import describe_model
from ssm_core.locales.translator import Translator
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.featured import select_featured_models
from ssm_core.matcher.registry import AUTO, PAPER_MODELS, list_models
from ssm_core.matcher.trace import trace_explanation
from ssm_core.matcher.validation import describe_rejection, validate_pairs
from ssm_core.report.findings import format_model_title
from ssm_core.storage.paper_record import read_paper_record
from ssm_core.text.language import LANGUAGE_NAMES
from ssm_ui.components.html_table import render_row, show_table
from ssm_ui.components.pair_input import show_example_buttons, show_pair_inputs
from ssm_ui.components.url_state import bind_choice, bind_flag
from ssm_ui.components.widgets import show_input_errors
from ssm_ui.papers.diagrams import render_diagram
from ssm_ui.papers.stages import STAGES, format_formulas
from ssm_ui.papers.trace import TraceRenderer


def _select_variant(architecture: str, first: str, second: str, translate: Translator) -> Matcher:
    """Offer the models of `architecture` for the language of the pair, and load the chosen one."""
    validated = validate_pairs([first], [second], AUTO, LANGUAGE_NAMES)
    if rejection := validated.rejections[0]:
        raise InputError(describe_rejection(rejection))
    language = str(validated.languages[0])
    names = [
        name
        for name, info in list_models(language)[0].items()
        if info.checkpoint
        and (network := info.checkpoint.config.network)
        and network.architecture == architecture
    ]
    if not names:
        values = {"model": architecture.upper(), "language": translate(f"languages.{language}")}
        raise InputError(translate("papers.no_variant", **values))
    names = select_featured_models(names, include_others=True)
    names.sort(key=lambda name: name not in PAPER_MODELS[language])
    binding = bind_choice(
        f"papers_{architecture}", names, lambda name: format_model_title(name, translate)
    )
    with st.container(gap="xxsmall"):
        label, placeholder = translate("papers.variant"), translate("widgets.choose")
        name = st.selectbox(label, placeholder=placeholder, width=380, **binding)
        st.caption(describe_model(name, translate))
    return Matcher.load(name)


def _select_disabled_branches(branches: tuple[str, ...], translate: Translator) -> list[str]:
    if len(branches) < 2:
        return []
    with st.container(horizontal=True, gap="xsmall"):
        st.caption(translate("branches.hint"), width=400)
        return [
            branch
            for branch in branches
            if not st.toggle(translate(f"branches.{branch}"), **bind_flag(f"papers_{branch}", True))
        ]


def _show_ablations(renderer: TraceRenderer) -> None:
    """Tabulate the pair's score and the recorded dev metrics, complete and without each branch."""
    explanation, translate, info = (
        renderer.explanation,
        renderer.translate,
        renderer.explanation.info,
    )
    if len(renderer.trace.branches) < 2 or not info.checkpoint:
        return
    ablation = read_paper_record().find_ablation(config := info.checkpoint.config)
    rows = []
    for branch in None, *renderer.trace.branches:
        logits = trace_explanation(explanation, [branch] if branch else []).logits
        cells = [f"{logits[0]:+.2f}", f"{compute_probabilities(logits, info.calibration)[0]:.1%}"]
        if ablation:
            metrics = ablation.without[branch] if branch else ablation.complete
            values = metrics.accuracy, metrics.best_accuracy, metrics.auc
            cells += [f"{value:.1%}" for value in values]
        rows.append(render_row(translate(f"ablation.{branch or 'complete'}"), cells))
    keys = ["logit", "score", *(["accuracy", "best_accuracy", "auc"] if ablation else [])]
    st.subheader(translate("ablation.title"), anchor=False, help=translate("ablation.help"))
    show_table(["", *(escape(translate(f"ablation.{key}")) for key in keys)], rows)
    if ablation:
        corpus = CORPORA[config.corpus].title
        source = translate("ablation.source", count=ablation.pair_count, corpus=corpus)
    else:
        source = translate("ablation.unmeasured")
    notes = [translate("ablation.method"), source]
    if config.training and (schedule := config.training.schedule).light_epochs:
        notes.append(
            translate("ablation.brief", count=schedule.whole_epochs, total=schedule.epochs)
        )
    st.caption(translate.join_sentences(notes))


def _show_stages(architecture: str, renderer: TraceRenderer | None, translate: Translator) -> None:
    for number, stage in enumerate(STAGES[architecture], 1):
        with st.container(key=f"stage_{stage.key}", gap="xsmall"):
            st.markdown(
                f"**{number}. {translate(f'stage_titles.{stage.key}')}**  \n"
                f"{translate(f'stage_descriptions.{stage.key}')}\n\n"
                f"{format_formulas(stage.formulas, translate)}"
            )
            if renderer:
                st.html(renderer.render_stage(stage))


def _show_introduction(architecture: str, translate: Translator) -> None:
    st.markdown(translate(f"papers.{architecture}_summary"))
    st.caption(translate(f"papers.{architecture}_source"))


def show_architecture(architecture: str, translate: Translator) -> None:
    _show_introduction(architecture, translate)
    first, second = show_pair_inputs()
    show_example_buttons()
    diagram_column, trace_column = st.columns([5, 6], gap="large")
    diagram = diagram_column.container(key="diagram", gap="xsmall")
    renderer, disabled = None, []
    with trace_column.container(), show_input_errors():
        explanation = _select_variant(architecture, first, second, translate).explain(first, second)
        trace = trace_explanation(explanation)
        with diagram.container(horizontal=True, vertical_alignment="center"):
            if disabled := _select_disabled_branches(trace.branches, translate):
                trace = trace_explanation(explanation, disabled)
            renderer = TraceRenderer(explanation, trace, translate)
            st.html(renderer.render_result(), width="content")
        st.caption(translate("trace.legend"))
        if explanation.is_identical:
            st.info(translate("trace.identical"))
    diagram.html(render_diagram(architecture, translate, disabled))
    with trace_column:
        _show_stages(architecture, renderer, translate)
        if renderer:
            _show_ablations(renderer)


def show_align(translate: Translator) -> None:
    _show_introduction("align", translate)
    st.html(render_diagram("align", translate))
