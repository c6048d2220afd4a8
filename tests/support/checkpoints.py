"""A tiny transformer with random weights."""

import torch
import transformers

WORDS = [f"w{index}" for index in range(60)]


def save_checkpoint(directory, *, layer_count=2, seed=0, words=WORDS):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=8,
        num_hidden_layers=layer_count,
        num_attention_heads=2,
        intermediate_size=8,
    )
    torch.manual_seed(seed)
    transformers.BertForMaskedLM(config).save_pretrained(directory)
    transformers.BertTokenizer({token: index for index, token in enumerate(vocabulary)}).save_pretrained(directory)
    return directory
