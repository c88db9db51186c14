"""Figures as their authors published them, in per cent. We measured none of these."""

from typing import NamedTuple


class PublishedResult(NamedTuple):
    title: str
    source: str
    accuracy: float  # on test
    dev: float | None = None


class PublishedMetrics(NamedTuple):
    precision: float
    recall: float
    f1: float
    accuracy: float


_DFF_TABLE_4 = "Zhang, Lu et al. 2019, Table 4"
_MGFSN = "Wen et al. 2021, Table III"
_CUI, _SHANNON = "ymcui/Chinese-BERT-wwm", "ShannonAI/ChineseBert"  # on GitHub

# LCQMC test, by our name for each model. Both papers quote these from Liu et al. 2018.
LCQMC_BASELINES = {
    "wmd-char": PublishedMetrics(67.0, 81.2, 73.4, 70.6),
    "wmd-word": PublishedMetrics(64.4, 78.6, 70.8, 60.0),
    "word-overlap": PublishedMetrics(61.1, 83.6, 70.6, 70.7),
    "ngram-overlap": PublishedMetrics(52.3, 89.3, 66.0, 61.2),
    "edit-distance": PublishedMetrics(46.5, 86.4, 60.5, 52.3),
    "tfidf-cosine": PublishedMetrics(60.1, 88.7, 71.6, 70.3),
    "cbow-char": PublishedMetrics(66.5, 82.8, 73.8, 70.6),
    "cbow-word": PublishedMetrics(67.9, 89.9, 77.4, 73.7),
    "cnn-char": PublishedMetrics(67.1, 85.6, 75.2, 71.8),
    "cnn-word": PublishedMetrics(68.4, 84.6, 75.7, 72.8),
    "bilstm-char": PublishedMetrics(67.4, 91.0, 77.5, 73.5),
    "bilstm-word": PublishedMetrics(70.6, 89.3, 78.9, 76.1),
}
LCQMC_BIMPM = {
    "char": PublishedMetrics(77.6, 93.9, 85.0, 83.4),
    "word": PublishedMetrics(77.7, 93.5, 84.9, 83.3),
}
# Zhang, Lu et al. 2019, Table 3
LCQMC_DFF = {
    "dff-m-char": PublishedMetrics(76.64, 95.13, 84.84, 83.06),
    "dff-m-word": PublishedMetrics(75.83, 94.56, 84.13, 82.21),
    "dff-im-char": PublishedMetrics(77.32, 94.49, 85.01, 83.40),
    "dff-im-word": PublishedMetrics(76.51, 94.83, 84.65, 82.86),
    "dff-c-char": PublishedMetrics(76.27, 95.29, 84.67, 82.81),
    "dff-c-word": PublishedMetrics(75.89, 95.32, 84.46, 82.51),
    "dff-ic-char": PublishedMetrics(77.23, 94.72, 85.05, 83.41),
    "dff-ic-word": PublishedMetrics(77.02, 94.63, 84.88, 83.19),
    "dff-o-char": PublishedMetrics(78.58, 93.88, 85.51, 84.15),
    "dff-o-word": PublishedMetrics(77.69, 94.08, 85.06, 83.53),
}
# Wen et al. 2021, Table III
LCQMC_MGFSN = {"mgfsn": PublishedMetrics(81.25, 89.47, 85.17, 84.41)}
QUORA_DFF = {
    "dff-m-en": PublishedResult("DFF-m en", _DFF_TABLE_4, 88.07, 88.21),
    "dff-im-en": PublishedResult("DFF-im en", _DFF_TABLE_4, 87.97, 88.53),
    "dff-c-en": PublishedResult("DFF-c en", _DFF_TABLE_4, 88.51, 88.51),
    "dff-ic-en": PublishedResult("DFF-ic en", _DFF_TABLE_4, 87.54, 87.77),
    "dff-o-en": PublishedResult("DFF-o en", _DFF_TABLE_4, 88.83, 88.61),
}
# The test accuracy that the papers give for the models that we also train.
PAPER_ACCURACY = {
    name: published.accuracy
    for table in (LCQMC_DFF, QUORA_DFF, LCQMC_MGFSN, LCQMC_BASELINES)
    for name, published in table.items()
}
BIMPM = {
    "char": PublishedResult("BiMPM char", _MGFSN, LCQMC_BIMPM["char"].accuracy),
    "word": PublishedResult("BiMPM word", _MGFSN, LCQMC_BIMPM["word"].accuracy),
}
BERT_BASE = PublishedResult("BERT-base", _CUI, 86.9, 89.4)
_QUORA_BIMPM = PublishedResult("BiMPM", _DFF_TABLE_4, 88.17, 88.69)
BIMPM_BY_UNIT = BIMPM | {"en": _QUORA_BIMPM}
# Models that we did not run.
PUBLISHED_RESULTS = {
    "lcqmc": [
        *BIMPM.values(),
        PublishedResult("RBT3", _CUI, 85.1, 85.3),
        PublishedResult("ALBERT-tiny", "brightmart/albert_zh", 85.4),
        BERT_BASE,
        PublishedResult("MacBERT-large", _SHANNON, 87.6, 90.6),
        PublishedResult("ChineseBERT-large", _SHANNON, 87.8, 90.5),
        PublishedResult("Glyce + BERT", "ShannonAI/glyce", 88.7),
    ],
    "quora": [
        PublishedResult("Siamese CNN", _DFF_TABLE_4, 79.60),
        PublishedResult("Multi-perspective CNN", _DFF_TABLE_4, 81.38),
        PublishedResult("Siamese LSTM", _DFF_TABLE_4, 82.58),
        PublishedResult("Multi-perspective LSTM", _DFF_TABLE_4, 83.21),
        PublishedResult("FFNN word", _DFF_TABLE_4, 84.35, 85.07),
        PublishedResult("FFNN char", _DFF_TABLE_4, 85.06, 86.01),
        PublishedResult("L.D.C.", _DFF_TABLE_4, 85.55),
        PublishedResult("DecAtt word", _DFF_TABLE_4, 85.27, 86.04),
        PublishedResult("DecAtt GloVe", _DFF_TABLE_4, 86.52, 87.42),
        PublishedResult("DecAtt char", _DFF_TABLE_4, 86.84, 87.78),
        PublishedResult("DecAtt Paralex char", _DFF_TABLE_4, 87.77, 87.80),
        PublishedResult("Pretrained DecAtt word", _DFF_TABLE_4, 87.57, 88.44),
        _QUORA_BIMPM,
        PublishedResult("Pretrained DecAtt char", _DFF_TABLE_4, 88.40, 88.89),
        QUORA_DFF["dff-o-en"],
        PublishedResult("DIIN", _DFF_TABLE_4, 89.06, 89.44),
        PublishedResult("RE2", "Yang et al. 2019", 89.2),
    ],
}
QUORA_BASELINES = [
    result
    for result in PUBLISHED_RESULTS["quora"]
    if result.source == _DFF_TABLE_4 and result not in QUORA_DFF.values()
]
# The published model that a report compares ours with, by corpus.
REFERENCE_RESULTS = {"lcqmc": BERT_BASE, "quora": _QUORA_BIMPM}
QUORA_TRAIN_ROWS = 384_348  # the training set size of the published Quora models
PUBLISHED_SPLIT_SIZES = {
    "lcqmc": {"train": 238_766, "dev": 8_802, "test": 12_500},
    "quora": {"train": QUORA_TRAIN_ROWS, "dev": 10_000, "test": 10_000},  # Wang et al. 2017
}
