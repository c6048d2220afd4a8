"""Print the seconds that compsem takes to label shuffled trees: python -m support.tree_inference MODEL TREES THREADS

The result is a JSON object with a time for each batch size. As in the peer, reading and word lookup are not timed.
"""

import json
import random
import sys
import time

import compsem as cs

BATCH_SIZES = (25, 256)


def time_batches(process_batch, examples, batch_size):
    start_time = time.perf_counter()
    for start in range(0, len(examples), batch_size):
        process_batch(examples[start : start + batch_size])
    return time.perf_counter() - start_time


def print_inference_times(predict_batch, examples):
    random.Random(0).shuffle(examples)
    print(json.dumps({batch_size: time_batches(predict_batch, examples, batch_size) for batch_size in BATCH_SIZES}))


def predict_roots(model, examples):
    import torch

    with torch.inference_mode():
        states = model.compute_states(model.collate(examples))
        return model.head(states.root.float()).softmax(1).numpy()


def main(model_path, trees_path, threads):
    import torch

    torch.set_num_threads(int(threads))
    model = cs.load(model_path)
    print_inference_times(lambda examples: predict_roots(model, examples), model.encode(trees_path))


if __name__ == "__main__":
    main(*sys.argv[1:])
