"""The loss inputs that the Loss explorer and the training form share."""

from typing import Any

from ssm_core.training.hyperparameters import PARAMETER_RANGES
from ssm_ui.components.language import translate
from ssm_ui.components.url_state import bind_number


def get_loss_title(name: str) -> str:
    return translate(f"loss_titles.{name}")


def bind_loss_parameter(page: str, name: str, default: float | None) -> dict[str, Any]:
    """Return the arguments of a slider or number input for the loss parameter `name`."""
    label, help_text = (
        translate(f"loss_parameters.{name}"),
        translate(f"loss_parameter_help.{name}"),
    )
    binding = bind_number(f"{page}_{name}", *PARAMETER_RANGES[name], default)
    return binding | {"label": label, "help": help_text}
