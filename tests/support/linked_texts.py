"""Resolutions with hand-written links, for tests that must not depend on a trained model's decisions."""

import dataclasses

from compsem.discourse import resolve


def set_antecedents(resolution, antecedent_by_anaphor):
    """Return `resolution` with only the given links, each with a confidence of 1, and the chains that they form."""
    chain_by_mention = {}
    for anaphor, antecedent in antecedent_by_anaphor.items():
        chain = {*chain_by_mention.get(anaphor, [anaphor]), *chain_by_mention.get(antecedent, [antecedent])}
        chain_by_mention |= dict.fromkeys(chain, tuple(sorted(chain, key=resolution.mentions.index)))
    chains = sorted(map(list, set(chain_by_mention.values())), key=lambda chain: chain[0].start)
    links = []
    for link in resolution.pronouns:
        antecedent = antecedent_by_anaphor.get(link.pronoun)
        links.append(link._replace(antecedents=[antecedent] if antecedent else [], confidence=float(bool(antecedent))))
    return dataclasses.replace(resolution, chains=chains, pronouns=links)


def link_pronouns(text, antecedents, **options):
    """Resolve `text`, and link each mention whose text is a key of `antecedents` to the first with the value's text."""
    resolution = resolve(text, threads=1, **options)
    first_mentions = {mention.text: mention for mention in reversed(resolution.mentions)}
    anaphors = [mention for mention in resolution.mentions if mention.text in antecedents]
    assert {anaphor.text for anaphor in anaphors} == set(antecedents)
    return set_antecedents(resolution, {anaphor: first_mentions[antecedents[anaphor.text]] for anaphor in anaphors})
