from ssm_core.training.preprocessing.augmentation import list_source_files


def test_digest_covers_the_rules_the_lexicons_the_phrasebook_and_the_generator():
    names = {path.name for path in list_source_files()}
    assert {"english.py", "zh-synonyms.txt", "en-service.txt", "augmentation.py"} <= names
    assert {"surface_pairs.py", "perturbation.py"} <= names
