"""Dependency counts with the conllu package."""

from collections import Counter

UNUSED_COLUMNS = ("feats", "deps", "misc", "xpos")


def create_raw_parsers(columns):
    """Return field parsers that leave `columns` as strings, which is faster than conllu's defaults."""
    return dict.fromkeys(columns, lambda line, column: line[column])


def count_dependencies(path, unparsed_columns=UNUSED_COLUMNS):
    """Count (word, context) pairs. Unlike compsem, this does not collapse prepositions."""
    import conllu

    counts = Counter()
    with open(path, encoding="utf-8") as file:
        for sentence in conllu.parse_incr(file, field_parsers=create_raw_parsers(unparsed_columns)):
            words = [word for word in sentence if isinstance(word["id"], int)]
            forms = [word["form"].lower() for word in words]
            for word, form in zip(words, forms, strict=True):
                if word["head"] and word["upos"] != "PUNCT":
                    head_form = forms[word["head"] - 1]
                    counts[head_form, f"{form}/{word['deprel']}"] += 1
                    counts[form, f"{head_form}/{word['deprel']}-1"] += 1
    return counts
