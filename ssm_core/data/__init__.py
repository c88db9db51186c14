"""Column roles, sentence pairs, FAQs, public corpora and the bundled data sets."""
