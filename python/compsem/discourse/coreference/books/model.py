"""The trained components for characters and quotations, which work with the chains of any resolver."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.model import DiscourseModel, ModelMetadata


@dataclass(frozen=True, repr=False)
class BookModel(DiscourseModel):
    """The classifiers and rankers that run after clustering.

    Attributes:
        proper_nouns: WordNet's capitalized nouns, with their classes.
        name_classifier: Selects the names of people.
        entity_classifier: Selects the mentions that have one of LitBank's entity types.
        speaker_rankers: Rank the candidate speakers of a quotation, one for each pass over the text.
        character_ranker: Ranks the characters that a speaker without a name may be.
    """

    kind = "books"

    proper_nouns: ModelComponent
    name_classifier: ModelComponent
    entity_classifier: ModelComponent
    speaker_rankers: tuple[ModelComponent, ...]
    character_ranker: ModelComponent

    def collect_components(self) -> dict[str, ModelComponent]:
        """Return the components under their names in a saved file."""
        rankers = {f"speakers {number}": ranker for number, ranker in enumerate(self.speaker_rankers, 1)}
        return {
            "proper nouns": self.proper_nouns,
            "names": self.name_classifier,
            "entities": self.entity_classifier,
            "characters": self.character_ranker,
            **rankers,
        }

    @classmethod
    def from_components(cls, components: Mapping[str, ModelComponent], saved_metadata: Mapping[str, Any]) -> Self:
        """Build the model from the results of `collect_components` and `serialize_metadata`."""
        rankers = tuple(components[name] for name in sorted(components) if name.startswith("speakers "))
        return cls(
            ModelMetadata.from_json(saved_metadata),
            components["proper nouns"],
            components["names"],
            components["entities"],
            rankers,
            components["characters"],
        )
