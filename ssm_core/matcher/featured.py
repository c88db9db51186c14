"""The models that pickers and tables list by default."""

from collections.abc import Iterable

from ssm_core.matcher.registry import AUTO, DEFAULT_BASELINE, DEFAULT_MODELS, PAPER_MODELS
from ssm_core.matcher.scorers import lexical
from ssm_core.storage.catalogue import is_shipped_name

_FEATURED_MODELS = (
    *(name for code, names in DEFAULT_MODELS.items() for name in (*names, *PAPER_MODELS[code])),
    DEFAULT_BASELINE,
)


def select_featured_models(
    names: Iterable[str], *, keep: Iterable[str] = (), include_others: bool = False
) -> list[str]:
    """Return those of `names` that are `auto`, the user's or featured, in that order.

    The featured models are the default ones, each paper's own and one baseline. The other names
    follow in their order: those in `keep`, or all of them with `include_others`.
    """
    names, kept_names = list(names), set(keep)
    baselines = {info.name for info in lexical.list_models()}
    user_names = [name for name in names if name not in baselines and not is_shipped_name(name)]
    others = [name for name in names if include_others or name in kept_names]
    ordered = dict.fromkeys([AUTO, *user_names, *_FEATURED_MODELS, *others])
    return [name for name in ordered if name in names]
