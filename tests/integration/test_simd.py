"""Every kernel gives the same result without SIMD, and with less than the CPU has."""

import os
import pickle
import subprocess
import sys

import compsem as cs
import numpy as np
import pytest


def compute_results(text, parsed):
    counts = [cs.count(text), cs.count(parsed, cs.Dependency(), min_count=1)]
    counts += [cs.count(cs.Corpus(text, documents="line"), context) for context in (cs.ByDocument(), cs.SameDocument())]
    counts += [cs.merge([cs.count(text, min_count=1)] * 2)]
    space = cs.build(text, 8, smoothing=0.75)
    counts += [cs.compose.count_phrases(text, space, ["t1w0 t1w1"])]
    exact = [(result.rows.words, result.matrix.indices.tolist(), result.matrix.data.tolist()) for result in counts]
    model = cs.compose.Additive(space)
    trained = cs.skipgram(text, 20, subsample=0, epochs=5, threads=1)
    cosines = [space.neighbors(f"t1w{number}")[0][1] for number in range(20)]  # the last few use the quantized index
    cosines += [space.analogy("t1w1", "t1w2", "t2w1")[0][1], model.similarity("t1w1 t2w1", "t1w2 t2w3")]
    return cs._core.get_instruction_set(), exact, [*space.singular_values, *cosines, *trained.losses]


@pytest.mark.parametrize("level", ["off", "avx2"])
def test_every_instruction_set_agrees(level, topics, cases, write_file):
    text = write_file(
        "text.txt", "\n".join(topics) + "\n" + " ".join(f"Wörd{n % 900}, x{n % 7}." for n in range(20_000))
    )
    command = [sys.executable, __file__, text, cases / "deps_mwt_empty.conllu"]
    active_level, exact, rounded = pickle.loads(
        subprocess.check_output(command, env=os.environ | {"COMPSEM_SIMD": level})
    )
    _, expected_exact, expected_rounded = compute_results(*command[2:])
    assert active_level == "off" if level == "off" else active_level != "avx512"
    assert exact == expected_exact
    np.testing.assert_allclose(rounded, expected_rounded, rtol=2e-3)


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(compute_results(*sys.argv[1:])))
