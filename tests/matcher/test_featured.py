from ssm_core.matcher.featured import select_featured_models

NAMES = ["edit-distance", "dff-m-word", "tfidf-cosine", "mgfsn", "mine", "align-zh", "column:old"]
FEATURED = ["mine", "column:old", "align-zh", "mgfsn", "tfidf-cosine"]


def test_user_models_precede_the_featured_ones_and_the_rest_is_omitted():
    assert select_featured_models([*NAMES, "dff-o-char.seed2", "auto"]) == ["auto", *FEATURED]


def test_other_models_follow_on_request():
    assert select_featured_models(NAMES, keep=["dff-m-word", "absent"]) == [*FEATURED, "dff-m-word"]
    assert select_featured_models(NAMES, include_others=True) == [*FEATURED, *NAMES[:2]]
