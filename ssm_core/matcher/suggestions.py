"""The Hugging Face models that the interfaces suggest."""

from typing import NamedTuple

from ssm_core.locales.translator import Translator


class SuggestedModel(NamedTuple):
    name: str  # also the key of its message in `suggested_models`
    megabytes: int
    corpora: tuple[str, ...] = ()  # that it or its teacher was trained on, beyond its card's list

    def format_description(self, translate: Translator) -> str:
        size = translate("added_models.download_size", megabytes=self.megabytes)
        return translate.join_sentences([translate(f"suggested_models.{self.name}"), size])


MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SUGGESTED_MODELS = {
    MULTILINGUAL_MINILM: SuggestedModel("multilingual-minilm", 490, ("quora",)),
    "BAAI/bge-small-zh-v1.5": SuggestedModel("bge-small-zh", 100),
    "sentence-transformers/all-mpnet-base-v2": SuggestedModel("mpnet", 440, ("quora",)),
    "cross-encoder/stsb-roberta-base": SuggestedModel("stsb-roberta", 500),
}
