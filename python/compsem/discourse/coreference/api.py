"""`resolve` and `resolve_batch`."""

import itertools
from collections.abc import Iterable, Iterator

from compsem.corpus.corpus import Corpus
from compsem.discourse.common.markup.layout import parse_markup
from compsem.discourse.common.sources import Source, check_single_source, iter_token_tables
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.aliases import Aliases, AliasTable
from compsem.discourse.coreference.pipeline import iter_document_groups, resolve_documents
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.scoring.baselines import Baseline
from compsem.errors import StrPath
from compsem.runtime.threads import limit_blas_threads, limit_torch_threads


def resolve(
    text: Source,
    *,
    model: Resolver | StrPath = "fast",
    markup: str = "auto",
    aliases: Aliases | None = None,
    explain: bool = False,
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Resolution:
    """Find what the pronouns, names and noun phrases of an English text refer to.

    Args:
        text: A string, the `Path` of a file, or a `Document`, which is best parsed with `entities=True`.
        model: `"fast"`, `"accurate"`, the baseline `"pairwise"` or `"salience"`, or a trained model or its file.
        markup: `"markdown"`, `"transcript"`, `"email"`, or `"plain"` for prose in which only a blank line ends a
            block. `"auto"` detects the kind.
        aliases: The other names of people, such as `{"Louisa": ["Mrs. Bounderby"]}`. A person's names form one chain
            and one character, which has the key as its name. Two declared people are never merged.
        explain: Whether to list each pronoun's candidates, with their features and the constraints they violate.
        encoder: A directory with a copy of the model's encoder, which is otherwise loaded by its name.
        device: The PyTorch device for the encoder, or `"auto"`.
        threads: Number of threads. `None` uses all cores.

    Returns:
        The text's mentions, chains and pronoun links.

    Raises:
        UsageError: If `text` is not a single text, `model` or `markup` is unknown, `aliases` is malformed,
            or `encoder` is set for a model without one.
        DataError: If the model's file is damaged, or `encoder` is not the one that the model was trained with.
        MissingExtraError: If spaCy, its English model or the encoder cannot be loaded.

    Examples:
        >>> import compsem as cs
        >>> resolution = cs.discourse.resolve("The widow sold her boat.")
        >>> [[mention.text for mention in chain] for chain in resolution.chains]
        [['The widow', 'her']]
        >>> resolution.rewrite()
        "The widow sold the widow's boat."
    """
    check_single_source(text, "resolve")
    (resolution,) = resolve_batch(
        [text],
        model=model,
        markup=markup,
        aliases=aliases,
        explain=explain,
        encoder=encoder,
        device=device,
        threads=threads,
    )
    return resolution


def resolve_batch(
    texts: Iterable[Source] | Corpus,
    *,
    model: Resolver | StrPath = "fast",
    markup: str = "auto",
    aliases: Aliases | None = None,
    explain: bool = False,
    encoder: StrPath | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Iterator[Resolution]:
    """Apply `resolve` to each of many texts. They are parsed in batches, on all cores.

    Args:
        texts: Strings, paths and documents, or a corpus, in which a plain file is by default one text.
        model: `"fast"`, `"accurate"`, the baseline `"pairwise"` or `"salience"`, or a trained model or its file.
        markup: `"markdown"`, `"transcript"`, `"email"`, or `"plain"` for prose in which only a blank line ends a
            block. `"auto"` detects the kind.
        aliases: The other names of people, such as `{"Louisa": ["Mrs. Bounderby"]}`. A person's names form one chain
            and one character, which has the key as its name. Two declared people are never merged.
        explain: Whether to list each pronoun's candidates, with their features and the constraints they violate.
        encoder: A directory with a copy of the model's encoder, which is otherwise loaded by its name.
        device: The PyTorch device for the encoder, or `"auto"`.
        threads: Number of threads and parser processes. `None` uses all cores.

    Returns:
        A lazy iterator over the resolutions, in the order of `texts`.

    Raises:
        UsageError: If `texts` is a single text, `model` or `markup` is unknown, `aliases` is malformed,
            or `encoder` is set for a model without one.
        DataError: If the model's file is damaged, or `encoder` is not the one that the model was trained with.
        MissingExtraError: If spaCy, its English model or the encoder cannot be loaded.

    Examples:
        >>> import compsem as cs
        >>> resolutions = cs.discourse.resolve_batch(["Mary sold her boat.", "Tom lost his hat."])
        >>> [resolution.names for resolution in resolutions]
        [['Mary'], ['Tom']]
    """
    text_kind = parse_markup(markup)
    alias_table = None if aliases is None else AliasTable(aliases)
    resolver = Resolver.open(model, tuple(Baseline))
    baseline = Baseline(model) if isinstance(model, str) and model in Baseline else None
    loaded_encoder = resolver.load_encoder(encoder, device)

    def resolve_group(documents: list[TokenTable]) -> list[Resolution]:
        with limit_blas_threads(1), limit_torch_threads(threads):
            return resolve_documents(
                documents, resolver, loaded_encoder, baseline=baseline, aliases=alias_table, explain=explain
            )

    # An encoder already uses all cores.
    processes = threads if loaded_encoder is None else 1
    documents = iter_token_tables(texts, entities=True, processes=processes, markup=text_kind)
    resolutions = itertools.chain.from_iterable(map(resolve_group, iter_document_groups(documents, loaded_encoder)))
    return resolutions if alias_table is None else alias_table.warn_unmatched_after(resolutions)
