"""Co-composition."""

import compsem as cs
import numpy as np
from compsem import compose
from support.composition import WORDS


def test_cocomposition_projects_onto_prototypes_of_neighbor():
    space = cs.Space(["run", "lead", "firm", *WORDS[:9]], [[3, 4, 0], [1, 0, 0], [0, 0, 1], *[[0, 1, 0]] * 9])
    observed = dict.fromkeys([("lead", "firm"), *((word, word) for word in WORDS[:9])], (1, 1, 1))
    assert np.abs(compose.CoComposition(space).fit(observed).compose("run firm")).tolist() == [1, 0, 1]
