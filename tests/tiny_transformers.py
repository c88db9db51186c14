"""Tiny random Hugging Face models, built without a download."""

import string

import pandas as pd

from ssm_core.data.bundled import read_challenge_set

MAX_TOKENS = 256
CHINESE_TEXT = "请问怎么修改登录密码如何快递什时候到我的包裹几点送呀连苹果接无线网好行退货款长"


def read_labelled_pairs(language="zh", count=120) -> pd.DataFrame:
    pairs = read_challenge_set(language)[["sentence1", "sentence2", "label"]]
    return pairs.sample(count, random_state=0).reset_index(drop=True)


def save_tiny_model(directory, label_count=None, *, is_chinese=True, seed=0):
    """Save a one-layer BERT: an embedding model, or a cross-encoder with `label_count` outputs."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *string.punctuation]
    tokens += [f"##{character}" for character in characters]
    if is_chinese:
        pairs = read_challenge_set("zh")
        tokens += sorted(set(CHINESE_TEXT + "".join(pairs.sentence1 + pairs.sentence2)) - {*tokens})
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=MAX_TOKENS,
        initializer_range=0.5,
        num_labels=label_count or 1,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = (BertForSequenceClassification if label_count else BertModel)(config)
    model.save_pretrained(directory)
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(directory)
    return directory
