"""Every model that `ssm train` knows, as data."""

from dataclasses import dataclass, field, replace

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO_MODELS
from ssm_core.models.config import EmbeddingStage, LossConfig, NetworkConfig, Schedule
from ssm_core.training.distillation.config import DistillationConfig, Source, TeacherConfig

LOSSES = ("m", "im", "c", "ic", "o")
_UNIT_NAMES = {"char": "characters", "word": "jieba words", "en": "English words"}


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    corpus: str
    network: NetworkConfig
    tables: dict[str, str]  # for each unit, the source of its vocabulary and vectors
    schedule: Schedule
    loss: LossConfig = field(default_factory=LossConfig)
    user_data_schedule: Schedule | None = None  # replaces `schedule` on a user's pairs
    paper_schedule: Schedule | None = None
    paper_dropout: float = 0.0  # applies with `paper_schedule`
    distillation: DistillationConfig | None = None
    base: str | None = None  # the model whose vocabularies and weights initialise the network
    notes: tuple[str, ...] = ()  # for the model card
    schedule_notes: tuple[str, ...] = ()  # the departures that `paper_schedule` undoes
    record_only: bool = False  # keep its evaluation record, and not its weights

    def list_notes(self) -> list[str]:
        """List the model card's statements about the method."""
        method = self.distillation.describe_method() if self.distillation else []
        if self.base:
            method.append(
                f"Training starts from the weights of `{self.base}`. The epochs, schedule and "
                "time above are those of this second stage."
            )
        if fraction := self.schedule.base_fraction:
            method.append(
                f"The saved weights are an average, with {fraction:.0%} of the initial ones."
            )
        return [*method, *self.notes, *self.schedule_notes]


_SHARED_NOTES = (
    "Word vectors never see dev or test text, and are centred and whitened.",
    "No sentence is truncated, and padding is masked.",
)
_SCHEDULE_NOTE = "Linear warm-up and decay of the learning rate replace the paper's schedule."
_ZIPF_NOTE = "A token's vector is scaled by the log of its frequency rank."
_DFF_EPOCHS = {"char": 24, "word": 16, "en": 10}
_POOL_SIZES = {Source.GENERATED: 500_000, Source.SURFACE: 125_000}
_AUGMENTATION = {
    "lcqmc": DistillationConfig(
        _POOL_SIZES,
        {Source.GENERATED: 70_000, Source.SURFACE: 17_500, Source.TRANSITIVE: 40_000},
        word_table=("gram", "pretrained"),
    ),
    "quora": DistillationConfig(
        _POOL_SIZES, {Source.GENERATED: 100_000, Source.SURFACE: 25_000}, word_table=("en", "file")
    ),
}
_ROBUST_POOL_SIZES = {Source.GENERATED: 1_000_000, Source.SURFACE: 100_000}
_ALIGN_DISTILLATION = {
    "lcqmc": DistillationConfig(
        _ROBUST_POOL_SIZES | {Source.MINED: 500_000, Source.PERTURBED: 100_000},
        {Source.GENERATED: 120_000, Source.SURFACE: 15_000, Source.TRANSITIVE: 40_000}
        | {Source.MINED: 120_000, Source.PERTURBED: 10_000},
        ("word", "word2vec"),
        teacher=AUTO_MODELS["zh"],
        temperature=1.0,
    ),
    "quora": DistillationConfig(
        _ROBUST_POOL_SIZES | {Source.MINED: 200_000, Source.PERTURBED: 100_000},
        {Source.GENERATED: 240_000, Source.SURFACE: 20_000}
        | {Source.MINED: 60_000, Source.PERTURBED: 30_000},
        ("en", "file"),
        teacher=AUTO_MODELS["en"],
        temperature=1.0,
    ),
}
_TEACHERS = {
    "lcqmc": TeacherConfig("google-bert/bert-base-chinese", epochs=3, learning_rate=7e-5),
    "quora": TeacherConfig("FacebookAI/roberta-base", epochs=4, learning_rate=5e-5),
}
_ALIGN_SCHEDULE = Schedule(
    epochs=7, learning_rate=0.003, batch_size=256, table_rate=2.0, weight_decay=0.1, muon=True
)


def _make_dff_recipe(loss: str, unit: str) -> Recipe:
    is_english = unit == "en"
    return Recipe(
        f"dff-{loss}-{unit}",
        f"DFF on {_UNIT_NAMES[unit]}, with the `{loss}` loss.",
        "quora" if is_english else "lcqmc",
        NetworkConfig("dff", [unit], width=300, dropout=0.1, frozen=[unit], zipf=True),
        {unit: "file" if is_english else "word2vec"},
        Schedule(_DFF_EPOCHS[unit], learning_rate=0.003, weight_decay=0.1, whole_epochs=0.5),
        LossConfig(loss, m=0.6, p=0.15, q=0.15) if is_english else LossConfig(loss),
        paper_schedule=Schedule(epochs=200, learning_rate=0.002, anneal=False),
        paper_dropout=0.5,
        schedule_notes=(
            _SCHEDULE_NOTE,
            "Dropout is 0.1 in place of 0.5, with weight decay.",
            "The LSTMs train for the last half epoch only: they are nine tenths of the cost.",
        ),
        notes=(
            *_SHARED_NOTES,
            _ZIPF_NOTE,
            "The head is initialised as a distance between the two sentences, not at random.",
            "The LSTMs' input dropout is sampled for each distinct token of a batch.",
        ),
    )


def _make_mgfsn_recipe(name: str, units: list[str]) -> Recipe:
    frozen_schedule = Schedule(
        epochs=20, learning_rate=0.002, patience=20, weight_decay=0.1, muon=True
    )
    return Recipe(
        name,
        f"MGFSN on {' and '.join(_UNIT_NAMES[unit] for unit in units)}.",
        "lcqmc",
        NetworkConfig(
            "mgfsn", units, width=128, dropout=0.1, frozen=units, zipf=True, embedding_dropout=0.2
        ),
        dict.fromkeys(units, "word2vec"),
        replace(
            frozen_schedule,
            epochs=25,
            patience=25,
            table_rate=0.3,
            embedding_stage=EmbeddingStage(0.2, rate_scale=0.35, embedding_dropout=0.3),
        ),
        user_data_schedule=frozen_schedule,
        paper_schedule=Schedule(epochs=100, learning_rate=0.0001, anneal=False),
        paper_dropout=0.3,
        schedule_notes=(
            _SCHEDULE_NOTE,
            "Muon replaces Adam for the hidden matrices, and dropout is 0.1 in place of 0.3, with "
            "embedding dropout and weight decay.",
            "The last fifth of the epochs also trains the embeddings, with a lower learning rate "
            "and more embedding dropout.",
        ),
        notes=(
            *_SHARED_NOTES,
            _ZIPF_NOTE,
            "The logits of both sentence orders are averaged.",
            "Pooling keeps the last partial window and ends in a maximum over positions.",
        ),
    )


def _make_siamese_recipe(architecture: str, title: str, unit: str) -> Recipe:
    return Recipe(
        f"{architecture}-{unit}",
        f"Siamese {title} on {_UNIT_NAMES[unit]}: a baseline.",
        "lcqmc",
        NetworkConfig(architecture, [unit], width=200, dropout=0.1, frozen=[unit]),
        {unit: "word2vec"},
        Schedule(epochs=3, learning_rate=0.002),
        record_only=True,
    )


def _make_robust_recipe(
    name: str,
    title: str,
    plain: Recipe,
    schedule: Schedule,
    network: NetworkConfig | None = None,
    base: str | None = None,
) -> Recipe:
    """Keep the architecture of `plain`, and train it on generated pairs and on Align's labels."""
    notes = plain.notes
    if schedule.whole_epochs:
        notes += (f"The LSTMs train for the last {schedule.whole_epochs} of an epoch only.",)
    return Recipe(
        name,
        f"{title}, with training that goes beyond its paper.",
        plain.corpus,
        network or plain.network,
        plain.tables,
        schedule,
        distillation=_ALIGN_DISTILLATION[plain.corpus],
        base=base,
        notes=notes,
    )


_ALIGN_RECIPES = [
    Recipe(
        "align-zh",
        "Our cross-attention model for Chinese.",
        "lcqmc",
        NetworkConfig("align", ["char", "gram", "sound"], width=128, dropout=0.25, frozen=["gram"]),
        {"char": "pretrained", "gram": "pretrained", "sound": "pinyin"},
        _ALIGN_SCHEDULE,
        distillation=_AUGMENTATION["lcqmc"],
        notes=(
            "Character vectors start from `google-bert/bert-base-chinese`, and word vectors from "
            "`paraphrase-multilingual-MiniLM-L12-v2` (both Apache 2.0). Scoring needs neither.",
        ),
    ),
    Recipe(
        "align-en",
        "Our cross-attention model for English.",
        "quora",
        NetworkConfig("align", ["en", "stem", "skeleton"], width=128, dropout=0.2, frozen=["en"]),
        {"en": "file", "stem": "none", "skeleton": "none"},
        replace(_ALIGN_SCHEDULE, epochs=5),
        distillation=_AUGMENTATION["quora"],
        notes=("Word vectors come from the file added with the corpus.",),
    ),
]
_MGFSN = _make_mgfsn_recipe("mgfsn", ["char", "word"])
_CHARACTER_DFF = _make_dff_recipe("c", "char")
_ROBUST_DFF_SCHEDULE = Schedule(epochs=10, learning_rate=0.003, weight_decay=0.1, whole_epochs=0.2)
_ROBUST_RECIPES = [
    _make_robust_recipe(
        "dff-robust-char",
        "DFF on characters",
        _CHARACTER_DFF,
        replace(_ROBUST_DFF_SCHEDULE, epochs=20, learning_rate=0.0015, patience=20, table_rate=0.3),
        replace(_CHARACTER_DFF.network, frozen=[]),
        base=_CHARACTER_DFF.name,
    ),
    _make_robust_recipe(
        "dff-robust-en", "DFF in English", _make_dff_recipe("c", "en"), _ROBUST_DFF_SCHEDULE
    ),
    _make_robust_recipe(
        "mgfsn-robust",
        "MGFSN",
        _MGFSN,
        replace(
            _MGFSN.schedule,
            epochs=6,
            learning_rate=0.0015,
            batch_size=1024,
            table_rate=0.5,
            embedding_stage=EmbeddingStage(1.0, rate_scale=1.0, embedding_dropout=0.15),
            base_fraction=0.3,
        ),
        replace(_MGFSN.network, embedding_dropout=0.15),
        base=_MGFSN.name,
    ),
]
_PAPER_RECIPES = [
    *(_make_dff_recipe(loss, unit) for unit in _UNIT_NAMES for loss in LOSSES),
    _MGFSN,
    _make_mgfsn_recipe("mgfsn-char", ["char"]),
    _make_mgfsn_recipe("mgfsn-word", ["word"]),
]
_BASELINE_RECIPES = [
    _make_siamese_recipe(architecture, title, unit)
    for architecture, title in {"cbow": "CBOW", "cnn": "CNN", "bilstm": "BiLSTM"}.items()
    for unit in ("char", "word")
]
RECIPES = {  # in training order: each recipe follows its teacher and its base
    recipe.name: recipe
    for recipe in [*_ALIGN_RECIPES, *_PAPER_RECIPES, *_ROBUST_RECIPES, *_BASELINE_RECIPES]
}


def _add_teacher(recipe: Recipe) -> Recipe:
    """Return `recipe` with a teacher, and with about a million pairs in each of 24 epochs."""
    if recipe.distillation is None:
        raise InputError(Message("training_errors.teacher_not_applicable", name=recipe.name))
    distillation = DistillationConfig(
        {Source.GENERATED: 1_800_000, Source.SURFACE: 500_000, Source.PERTURBED: 2_200_000},
        {Source.TRANSITIVE: 50_000, Source.SURFACE: 60_000}
        | dict.fromkeys([Source.GENERATED, Source.MINED, Source.PERTURBED], 230_000),
        recipe.distillation.word_table,
        _TEACHERS[recipe.corpus],
    )
    return replace(
        recipe,
        network=replace(recipe.network, dropout=0.1),
        schedule=replace(recipe.schedule, epochs=24, patience=24, batch_size=1024),
        distillation=distillation,
    )


def _use_paper_schedule(recipe: Recipe) -> Recipe:
    if recipe.paper_schedule is None:
        raise InputError(Message("training_errors.no_paper_schedule", name=recipe.name))
    network = replace(recipe.network, dropout=recipe.paper_dropout, embedding_dropout=0.0)
    return replace(recipe, network=network, schedule=recipe.paper_schedule, schedule_notes=())


def find_recipe(
    name: str,
    seed: int = 1,
    epochs: int | None = None,
    paper_schedule: bool = False,
    teacher: bool = False,
) -> Recipe:
    """Return the recipe `name` with these overrides. A `seed` other than 1 changes its name."""
    recipe = RECIPES[name]
    if paper_schedule:
        recipe = _use_paper_schedule(recipe)
    if teacher:
        recipe = _add_teacher(recipe)
    schedule = replace(recipe.schedule, seed=seed, epochs=epochs or recipe.schedule.epochs)
    return replace(recipe, name=name if seed == 1 else f"{name}.seed{seed}", schedule=schedule)
