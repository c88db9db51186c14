"""The settings of distillation."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Source(StrEnum):
    """The origin of a pair in the transfer set."""

    TRAIN = auto()  # the corpus's train split
    TRANSITIVE = auto()  # implied by two labels of the train split
    GENERATED = auto()  # made by the rules or drawn from the phrasebook
    SURFACE = auto()  # emoji, notation, short messages and regional spelling
    MINED = auto()  # nearest neighbours; no label
    PERTURBED = auto()  # random word-level edits; no label


@dataclass(frozen=True)
class TeacherConfig:
    """How a pretrained encoder is fine-tuned as a cross-encoder."""

    model_name: str  # a Hugging Face id or a directory
    epochs: int
    learning_rate: float
    batch_size: int = 384


@dataclass(frozen=True)
class DistillationConfig:
    """The transfer set, and how a student samples from it."""

    pair_counts: dict[Source, int]  # how many pairs to make, for each source that is generated
    pairs_per_epoch: dict[Source, int]  # added to the train split in each epoch
    word_table: tuple[str, str]  # the unit and source of the vectors that find neighbours
    # A transformer to fine-tune, or a model's name. Without one, only labelled sources are used.
    teacher: TeacherConfig | str | None = None
    temperature: float = 1.5  # divides the teacher's logits
    label_weight: float = 0.5  # of a pair's own label in its target, where it has one

    def describe_method(self) -> list[str]:
        """Return the model card's statements about the transfer set and the teacher."""
        statements = [
            "Each epoch adds pairs that are made by rules or drawn from a model-labelled "
            "phrasebook. They cover the kinds that the challenge set tests, emoji, signs and short "
            "messages, and contain no sentence of the challenge set."
        ]
        if Source.TRANSITIVE in self.pairs_per_epoch:
            statements.append("It also adds pairs that two labels of the train split imply.")
        if self.teacher:
            teacher = f"`{self.teacher}`"
            if isinstance(self.teacher, TeacherConfig):
                teacher = f"`{self.teacher.model_name}`, fine-tuned on the labelled pairs"
            statements.append(
                f"Distilled from {teacher}. It also labels nearest neighbours and random edits of "
                "the training sentences."
            )
        return statements
