"""The record of how counts or a space were produced."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from compsem.corpus.summary import Summary
from compsem.errors import StrPath
from compsem.runtime.resources import ResourceLimits
from compsem.vectors.pipeline_config import PipelineConfig


@dataclass(frozen=True)
class Provenance:
    """The settings and the corpus statistics of a result.

    Attributes:
        config: The settings of each step.
        summary: What was read and dropped.
        limits: The limits of the last step, which later steps inherit. They hold a path, and are never saved.
    """

    config: PipelineConfig = field(default_factory=PipelineConfig)
    summary: Summary = field(default_factory=Summary)
    limits: ResourceLimits | None = None

    def add_step(self, limits: ResourceLimits, **config_changes: Any) -> Self:
        """Return the provenance after a step that ran under `limits` and set these fields of `config`."""
        return replace(self, config=replace(self.config, **config_changes), limits=limits)

    def resolve_limits(
        self, threads: int | None = None, memory: int | str | None = None, work_dir: StrPath | None = None
    ) -> ResourceLimits:
        """Return the limits of the next step. An argument that is `None` is inherited from the last step."""
        if self.limits is None:
            return ResourceLimits.from_arguments(threads, memory, work_dir)
        return self.limits.with_overrides(threads, memory, work_dir)

    def to_json(self) -> dict[str, Any]:
        """Return the entries for the header of a saved file."""
        return {"settings": self.config.to_json(), "summary": self.summary.to_json()}

    @classmethod
    def from_json(cls, header: Mapping[str, Any]) -> Self:
        """Restore the result of `to_json`."""
        return cls(PipelineConfig.from_json(header["settings"]), Summary(**header["summary"]))


class ProvenanceMixin:
    """Exposes the provenance of counts or a space."""

    provenance: Provenance

    @property
    def settings(self) -> dict[str, Any]:
        """The options of each step that produced this object, as a new dictionary."""
        return self.provenance.config.to_json()

    @property
    def summary(self) -> Summary:
        """What was read and dropped."""
        return self.provenance.summary
