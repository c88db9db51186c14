"""Resolves the names given to `ssm train`, so that none fails after training has started."""

from dataclasses import replace
from pathlib import Path

from ssm_core.errors import InputError
from ssm_core.locales.names import split_seed_suffix
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import validate_new_model_name
from ssm_core.storage import catalogue
from ssm_core.training.baselines import BASELINES
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.recipes import RECIPES, Recipe, find_recipe

EXTRA_SEEDS = [f"dff-{loss}-char.seed{seed}" for seed in (2, 3) for loss in ("o", "c")]


def plan_training(
    names: list[str], seed: int, epochs: int | None, paper_schedule: bool, teacher: bool = False
) -> list[Recipe | str]:
    """Return a recipe for each trainable model in `names`, and the name of each other baseline.

    With `all`, `paper_schedule` and `teacher` apply to the recipes that support them.
    """
    include_all = "all" in names
    items: list[Recipe | str] = []
    for name in [*RECIPES, *BASELINES, *EXTRA_SEEDS] if include_all else names:
        base_name, name_seed = split_seed_suffix(name.lower())
        if base_name in BASELINES:
            items.append(base_name)
            continue
        if base_name not in RECIPES:
            choices = ", ".join([*RECIPES, *BASELINES])
            raise InputError(Message("training_errors.unknown_recipe", name=name, choices=choices))
        recipe = RECIPES[base_name]
        use_paper_schedule = paper_schedule and not (include_all and recipe.paper_schedule is None)
        use_teacher = teacher and not (include_all and recipe.distillation is None)
        recipe_seed = seed if name_seed == 1 else name_seed
        items.append(find_recipe(base_name, recipe_seed, epochs, use_paper_schedule, use_teacher))
    return items


def override_recipe(item: Recipe | str, overrides: Hyperparameters) -> Recipe | str:
    """Return a recipe with `overrides`. A baseline without weights is unchanged."""
    if isinstance(item, str):
        return item
    loss = overrides.override_loss(item.loss)
    return replace(
        item,
        summary=item.summary.replace(f"`{item.loss.name}`", f"`{loss.name}`"),
        loss=loss,
        schedule=overrides.override_schedule(item.schedule),
    )


def choose_model_name(item: Recipe | str, name: str | None, out: Path | None) -> str:
    """Return `name`, or else the name of `item`. Only in `out` may it be a shipped name."""
    if name is not None:
        return validate_new_model_name(name)
    name = item if isinstance(item, str) else item.name
    return name + catalogue.LOCAL_SUFFIX if not out and catalogue.is_shipped_name(name) else name


def find_finished_model(item: Recipe | str, name: str) -> Path | None:
    """Return the directory of the user's model `name`, if it exists and was trained as `item`.

    Raise an `InputError` if `name` belongs to a model with other settings.
    """
    entry = next(
        (each for each in catalogue.list_recorded_checkpoints()[0] if each.name == name), None
    )
    if entry is None:
        return None
    config, training = entry.config, entry.config.training
    if isinstance(item, str):
        is_same = training is None and config.summary.startswith(BASELINES[item])
    else:
        settings = training and (config.corpus, config.network, training.loss, training.schedule)
        is_same = settings == (item.corpus, item.network, item.loss, item.schedule)
    if not is_same:
        raise InputError(Message("training_errors.model_has_other_settings", name=name))
    return entry.directory
