"""What each short model title stands for."""

from ssm_core.locales.names import get_builtin_title, get_family, split_seed_suffix
from ssm_core.locales.translator import Translator


def describe_model(name: str, translate: Translator) -> str:
    """Describe the built-in model `name` in a phrase. Return an empty string for any other."""
    if not get_builtin_title(name):
        return ""
    recipe, family = split_seed_suffix(name)[0], get_family(name)
    if family == "dff":
        _, loss, unit = recipe.split("-")
        input_text, loss_text = translate(f"model_inputs.{unit}"), translate(f"model_losses.{loss}")
        return translate("model_descriptions.dff", input=input_text, loss=loss_text)
    family_description = translate.get_term("model_descriptions", family, "")
    return translate.get_term("model_descriptions", recipe, family_description)
