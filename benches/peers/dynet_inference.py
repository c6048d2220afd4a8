"""Print the seconds that DyNet takes to label shuffled trees: python -m peers.dynet_inference BASELINE TREES

BASELINE is the script that trains the Tree-LSTM in DyNet. Its configuration, reader and cells are used unchanged. As
there, each word's leaf is built once per batch. Only the roots are classified.
"""

import runpy
import sys
from types import SimpleNamespace

from support.tree_inference import print_inference_times


def main(baseline_path, trees_path):
    baseline = SimpleNamespace(**runpy.run_path(baseline_path))
    dy = baseline.dy
    state_dim = baseline.STATE_DIM
    trees, vocabulary_size = baseline.read_trees(trees_path)
    parameters = dy.ParameterCollection()

    def add_affine(output_dim, input_dim):
        return parameters.add_parameters((output_dim, input_dim)), parameters.add_parameters(output_dim)

    embeddings = parameters.add_lookup_parameters((vocabulary_size, baseline.INPUT_DIM))
    leaf_parameters = add_affine(3 * state_dim, baseline.INPUT_DIM)
    parent_parameters = add_affine(5 * state_dim, 2 * state_dim)
    output_weight, output_bias = add_affine(baseline.CLASS_COUNT, state_dim)

    def predict_batch(batch):
        dy.renew_cg()
        leaves = {}
        stack = []  # Each tree leaves its root here.
        for tree in batch:
            for word_id, _ in tree:
                if word_id == baseline.INNER_NODE:
                    stack[-2:] = [baseline.compute_parent(*stack[-2:], *parent_parameters)]
                    continue
                if word_id not in leaves:
                    leaves[word_id] = baseline.compute_leaf(embeddings[word_id], *leaf_parameters)
                stack.append(leaves[word_id])
        roots = dy.concatenate_to_batch([hidden for hidden, _ in stack])
        return dy.softmax(dy.affine_transform([output_bias, output_weight, roots])).npvalue()

    print_inference_times(predict_batch, trees)


if __name__ == "__main__":
    main(*sys.argv[1:])
