"""Discourse in English: what pronouns refer to, and how clauses and sentences connect."""

from compsem.discourse.coreference.api import resolve, resolve_batch
from compsem.discourse.coreference.books.analysis import Quotation
from compsem.discourse.coreference.books.characters import Character
from compsem.discourse.coreference.links import Candidate, Link
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.rewriting.chunks import RewrittenChunk
from compsem.discourse.coreference.rewriting.replacements import Replacement
from compsem.discourse.coreference.training.api import train_resolver
from compsem.discourse.entity_grid import Coherence, Transition, coherence
from compsem.discourse.rst.api import Reading, relation_between, relations, relations_batch
from compsem.discourse.rst.elements import Constituent, Cue, Node, Relation, Unit
from compsem.discourse.rst.parser import RhetoricalParser
from compsem.discourse.rst.reading import read_rst
from compsem.discourse.rst.training import train_relations
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.discourse.rst.writing import write_rst
from compsem.discourse.topic_segmentation import Topic, topics

__all__ = [
    "Candidate",
    "Character",
    "Coherence",
    "Constituent",
    "Cue",
    "Link",
    "Mention",
    "Node",
    "Quotation",
    "Reading",
    "Relation",
    "Replacement",
    "Resolution",
    "Resolver",
    "RewrittenChunk",
    "RhetoricalParser",
    "RhetoricalTree",
    "Topic",
    "Transition",
    "Unit",
    "coherence",
    "read_rst",
    "relation_between",
    "relations",
    "relations_batch",
    "resolve",
    "resolve_batch",
    "topics",
    "train_relations",
    "train_resolver",
    "write_rst",
]
