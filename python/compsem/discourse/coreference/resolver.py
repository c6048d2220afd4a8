"""The trained components of a resolver, and their names in a saved file."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.encoder import load_model_encoder
from compsem.discourse.common.model import DiscourseModel, ModelMetadata
from compsem.discourse.coreference.calibration import Calibration
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.encoders import Encoder
from compsem.encoders.adapters import count_adapted_layers, merge_adapters
from compsem.errors import StrPath


@functools.lru_cache(1)
def _merge_adapters_cached(encoder: Encoder, adapters: ModelComponent) -> Encoder:
    return merge_adapters(encoder, adapters.weights)


@dataclass(frozen=True, repr=False)
class Resolver(DiscourseModel):
    """A trained resolver. Pass it, or its file, as `model` to `resolve`.

    Attributes:
        lexicon: Given names and common nouns.
        boundary_classifier: Selects the dependents that a mention includes.
        pleonastic_classifier: Detects non-referential *it*.
        pair_networks: An ensemble that scores pairs of mentions.
        entity_ranker: Ranks the entities that a mention may join.
        pairwise_classifier: The pairwise baseline. A model with an encoder has none.
        calibration: Calibrates the confidence of links. A model trained without `dev` files has none.
        span_network: Corrects the boundaries of mentions from the encoder's states.
        adapters: The low-rank updates of a fine-tuned encoder.
    """

    kind = "resolver"

    lexicon: Lexicon
    boundary_classifier: ModelComponent
    pleonastic_classifier: ModelComponent
    pair_networks: tuple[ModelComponent, ...]
    entity_ranker: ModelComponent
    pairwise_classifier: ModelComponent | None = None
    calibration: Calibration | None = None
    span_network: ModelComponent | None = None
    adapters: ModelComponent | None = None

    @property
    def adapted_layer_count(self) -> int:
        """Number of the encoder's top layers that are fine-tuned."""
        return 0 if self.adapters is None else count_adapted_layers(self.adapters.weights)

    def load_encoder(self, source: StrPath | None, device: str) -> Encoder | None:
        """Load the model's encoder from `source` or by its name, with its adapters, or return `None` if it has none."""
        encoder = load_model_encoder(self.metadata.encoder, source, device)
        if encoder is None or self.adapters is None:
            return encoder
        return _merge_adapters_cached(encoder, self.adapters)

    def collect_components(self) -> dict[str, ModelComponent]:
        """Return the components under their names in a saved file."""
        components = {
            "names": self.lexicon.names,
            "nouns": self.lexicon.nouns,
            "extents": self.boundary_classifier,
            "pleonastic": self.pleonastic_classifier,
        }
        for number, network in enumerate(self.pair_networks, 1):
            components["pairs" if number == 1 else f"pairs {number}"] = network
        components["entities"] = self.entity_ranker
        optional = {"pairwise": self.pairwise_classifier, "spans": self.span_network, "adapters": self.adapters}
        return components | {name: component for name, component in optional.items() if component is not None}

    def serialize_metadata(self) -> dict[str, Any]:
        """Return the training metadata and the calibration, under their keys in a saved file."""
        entries = super().serialize_metadata()
        if self.calibration is not None:
            entries["calibration"] = list(self.calibration)
        return entries

    @classmethod
    def from_components(cls, components: Mapping[str, ModelComponent], saved_metadata: Mapping[str, Any]) -> Self:
        """Build a resolver from the results of `collect_components` and `serialize_metadata`."""
        later_networks = [component for name, component in components.items() if name.startswith("pairs ")]
        calibration = saved_metadata.get("calibration")
        return cls(
            metadata=ModelMetadata.from_json(saved_metadata),
            lexicon=Lexicon(components["names"], components["nouns"]),
            boundary_classifier=components["extents"],
            pleonastic_classifier=components["pleonastic"],
            pair_networks=(components["pairs"], *later_networks),
            entity_ranker=components["entities"],
            pairwise_classifier=components.get("pairwise"),
            calibration=None if calibration is None else Calibration(*calibration),
            span_network=components.get("spans"),
            adapters=components.get("adapters"),
        )
