"""The resolver as a spaCy component: `nlp.add_pipe("compsem_resolver")`. spaCy finds it through an entry point.

spaCy imports every entry point when it starts, so the resolver is imported on first use.
"""

import bisect
import functools
import itertools
import operator
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

_CLUSTER_PREFIX = "coref_clusters_"
_DEFAULT_BATCH_SIZE = 128  # documents
_ASSIGNED_ATTRIBUTES = ("doc.spans", "doc._.rewritten", "doc._.coref_links")


def _find_link(token: Token) -> dict[str, Any] | None:
    links = token.doc._.coref_links or ()
    index = bisect.bisect_left(links, token.idx, key=operator.itemgetter("start"))
    return links[index] if index < len(links) and links[index]["start"] < token.idx + len(token) else None


def _get_antecedent(token: Token) -> Span | None:
    link = _find_link(token)
    if link is None or link["antecedent"] is None:
        return None
    start, end = link["antecedent"]
    return token.doc.char_span(start, end, alignment_mode="expand")


def _get_confidence(token: Token) -> float | None:
    link = _find_link(token)
    return link["confidence"] if link else None


# A worker process of `nlp.pipe` imports this module to unpickle the component, which registers the extensions there.
# It can return only plain data, so the tokens' attributes are computed from `coref_links`.
if not Doc.has_extension("rewritten"):
    Doc.set_extension("rewritten", default=None)
Doc.set_extension("coref_links", default=None, force=True)
Token.set_extension("coref_antecedent", getter=_get_antecedent, force=True)
Token.set_extension("coref_confidence", getter=_get_confidence, force=True)


def _serialize_link(link: Any) -> dict[str, Any]:
    return {
        "start": link.pronoun.start,
        "end": link.pronoun.end,
        "antecedent": link.antecedent and (link.antecedent.start, link.antecedent.end),
        "confidence": float(link.confidence),
    }


@functools.lru_cache(1)
def _load_model_file(path: str, modified_time: int) -> Any:
    """Load a trained model once, and not for each document. `modified_time` is only part of the cache's key."""
    from compsem.discourse.coreference.resolver import Resolver

    return Resolver.open(path)


@dataclass(frozen=True)
class ResolverComponent:
    """A picklable pipeline component that annotates a `Doc` with its coreference chains.

    It sets `doc.spans["coref_clusters_1"]` and so on, `doc._.rewritten` and `doc._.coref_links`, and for each pronoun
    `token._.coref_antecedent` and `token._.coref_confidence`.

    Attributes:
        model: As for `compsem.discourse.resolve`.
        markup: As for `resolve`.
        aliases: As for `resolve`.
        encoder: As for `resolve`.
        device: As for `resolve`.
        threads: As for `resolve`.
        threshold: As for `Resolution.rewrite`.
        scope: As for `Resolution.rewrite`.
        reuses_parse: Whether the pipeline's parser is the one that the models were trained on.
    """

    model: str = "fast"
    markup: str = "auto"
    aliases: dict[str, list[str]] | None = None
    encoder: str | None = None
    device: str = "auto"
    threads: int | None = 1
    threshold: float | None = None
    scope: str | None = None
    reuses_parse: bool = False

    def __post_init__(self) -> None:
        from compsem.discourse.common.markup.layout import parse_markup
        from compsem.discourse.coreference.resolver import Resolver
        from compsem.discourse.coreference.rewriting.scopes import parse_scope
        from compsem.discourse.coreference.scoring.baselines import Baseline
        from compsem.runtime.validation import check_float

        parse_markup(self.markup)
        if self.scope is not None:
            parse_scope(self.scope)
        if self.threshold is not None:
            check_float("threshold", self.threshold, 0, 1)
        Resolver.open(self._get_model(), tuple(Baseline))

    def _get_model(self) -> Any:
        """Return `model` if it is a name, and otherwise the resolver in that file."""
        if self.model.isalpha() or not os.path.isfile(self.model):
            return self.model
        return _load_model_file(os.path.abspath(self.model), os.stat(self.model).st_mtime_ns)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one spaCy `Doc` in place, and return it."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = _DEFAULT_BATCH_SIZE) -> Iterator[Doc]:
        """Annotate documents in place, in batches.

        Args:
            docs: spaCy `Doc`s.
            batch_size: Number of documents that are resolved together.

        Yields:
            The documents, in order.
        """
        from compsem.discourse.coreference.api import resolve_batch

        for batch in itertools.batched(docs, batch_size):
            resolutions = resolve_batch(
                map(self._get_source, batch),
                model=self._get_model(),
                markup=self.markup,
                aliases=self.aliases,
                encoder=self.encoder,
                device=self.device,
                threads=self.threads,
            )
            # An exhausted iterator would warn, for each batch, of the aliases that only other documents contain.
            for doc in batch:
                self._annotate(doc, next(resolutions))
            yield from batch

    def _get_source(self, doc: Doc) -> Any:
        """Return the pipeline's parse of `doc` if the models can use it, and otherwise its text."""
        from compsem.discourse.common.markup.layout import parse_markup
        from compsem.integrations.spacy_parses import convert_parse

        document = convert_parse(doc, parse_markup(self.markup)) if self.reuses_parse else None
        return doc.text if document is None else document

    def _annotate(self, doc: Doc, resolution: Any) -> None:
        for key in [key for key in doc.spans if key.startswith(_CLUSTER_PREFIX)]:
            del doc.spans[key]
        for chain_number, chain in enumerate(resolution.chains, 1):
            doc.spans[f"{_CLUSTER_PREFIX}{chain_number}"] = [
                doc.char_span(mention.start, mention.end, alignment_mode="expand") for mention in chain
            ]
        doc._.coref_links = list(map(_serialize_link, resolution.pronouns))
        doc._.rewritten = resolution.rewrite(self.threshold, scope=self.scope)


def make_component(
    nlp: Any,
    name: str,
    model: str = "fast",
    markup: str = "auto",
    aliases: dict[str, list[str]] | None = None,
    encoder: str | None = None,
    device: str = "auto",
    threads: int | None = 1,
    threshold: float | None = None,
    scope: str | None = None,
) -> ResolverComponent:
    """Create the component for spaCy's factory registry.

    Args:
        nlp: The pipeline.
        name: The component's name in the pipeline. spaCy requires this parameter.
        model: As for `compsem.discourse.resolve`.
        markup: As for `resolve`.
        aliases: As for `resolve`.
        encoder: As for `resolve`.
        device: As for `resolve`.
        threads: As for `resolve`. The default is 1, since `nlp.pipe` has its own processes.
        threshold: As for `Resolution.rewrite`.
        scope: As for `Resolution.rewrite`.

    Returns:
        The component.

    Raises:
        UsageError: If `model`, `markup` or `scope` is unknown, or `threshold` is out of range.
    """
    from compsem.integrations.spacy_parses import is_default_pipeline

    reuses_parse = is_default_pipeline(nlp)
    return ResolverComponent(model, markup, aliases, encoder, device, threads, threshold, scope, reuses_parse)


Language.factory(
    "compsem_resolver", default_config={"model": "fast"}, assigns=_ASSIGNED_ATTRIBUTES, func=make_component
)
