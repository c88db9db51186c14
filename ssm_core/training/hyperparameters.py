"""The settings that a user may override in a training run."""

from dataclasses import dataclass, field, replace

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message, compose_text
from ssm_core.models.config import LossConfig, Schedule

LOSS_PARAMETERS = {"m": (), "im": ("k",), "c": (), "ic": ("m",), "o": ("m", "p", "q")}
PARAMETER_RANGES = {"k": (0.0, 1.0), "m": (0.5, 1.0), "p": (0.0, 0.5), "q": (0.0, 0.5)}
MAX_EPOCHS, MAX_LEARNING_RATE = 1_000, 1.0


def _check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(
            Message("training_errors.out_of_range", name=name, low=low, high=high, value=value)
        )


def _describe_losses_with_parameter(name: str) -> str:
    losses = [loss for loss, parameters in LOSS_PARAMETERS.items() if name in parameters]
    return compose_text(lambda translate: translate("training_errors.or").join(losses))


@dataclass(frozen=True)
class Hyperparameters:
    """Overrides of a run's defaults. None keeps the default."""

    epochs: int | None = None
    learning_rate: float | None = None
    loss: str | None = None
    loss_parameters: dict[str, float] = field(default_factory=dict)  # k, m, p and q
    seed: int | None = None

    def __post_init__(self) -> None:
        _check_range("epochs", self.epochs, 1, MAX_EPOCHS)
        _check_range("learning_rate", self.learning_rate, 0, MAX_LEARNING_RATE)
        if self.loss is not None and self.loss not in LOSS_PARAMETERS:
            choices = ", ".join(LOSS_PARAMETERS)
            raise InputError(
                Message("training_errors.unknown_loss", choices=choices, loss=self.loss)
            )
        for name, value in self.loss_parameters.items():
            if name not in PARAMETER_RANGES:
                raise InputError(Message("training_errors.unknown_loss_parameter", name=name))
            _check_range(name, value, *PARAMETER_RANGES[name])

    def override_loss(self, default: LossConfig) -> LossConfig:
        """Return `default` with the overrides. A parameter that the loss ignores is an error."""
        loss = self.loss or default.name
        for name in self.loss_parameters:
            if name not in LOSS_PARAMETERS[loss]:
                losses = _describe_losses_with_parameter(name)
                raise InputError(
                    Message(
                        "training_errors.unused_loss_parameter", name=name, losses=losses, loss=loss
                    )
                )
        return replace(default, name=loss, **self.loss_parameters)

    def override_schedule(self, default: Schedule) -> Schedule:
        return replace(
            default,
            epochs=self.epochs or default.epochs,
            learning_rate=(
                default.learning_rate if self.learning_rate is None else self.learning_rate
            ),
            seed=default.seed if self.seed is None else self.seed,
        )


def format_loss_parameters(loss: LossConfig) -> str:
    return ", ".join(f"{name}={getattr(loss, name):g}" for name in LOSS_PARAMETERS[loss.name])


def format_loss(loss: LossConfig) -> str:
    """Return the name of `loss` with the parameters that it uses, such as `ic (m=0.7)`."""
    values = format_loss_parameters(loss)
    return f"{loss.name} ({values})" if values else loss.name
