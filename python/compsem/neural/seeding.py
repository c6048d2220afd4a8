"""Seeds for PyTorch's generators."""

import numpy as np

_EPOCH_BITS = 20  # `Settings.epochs` is below 2**20.


def fold_seed(seed: int) -> int:
    """Map a seed to the 32 bits that PyTorch's CPU generator reads. A wider seed is hashed, and not truncated."""
    if seed < 2**32:
        return seed
    return int(np.random.SeedSequence(seed).generate_state(1)[0])


def derive_dropout_seed(seed: int, epoch: int) -> int:
    """Return the seed of the dropout masks in one epoch of the run that has `seed`."""
    return fold_seed(seed << _EPOCH_BITS | epoch)
