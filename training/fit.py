"""Fits one network to a set of examples."""

import random

import numpy as np
import torch

from noxa.extraction.selection.model import Vocabulary
from training.batches import common_words, join, prepare
from training.examples import Example
from training.network import Network, loss

EPOCHS = 8
_PAGES_PER_STEP = 12
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.1


def fit(examples: list[Example], seed: int) -> Network:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    dice = random.Random(seed)
    keys = common_words(examples)
    vocabulary = Vocabulary(keys)
    usable = [example for example in examples if example.trust > 0 or example.settled.any()]
    pages = [prepare(example, vocabulary) for example in usable]
    network = Network(keys, np.concatenate([page["numbers"][:500] for page in pages]))
    layers = [value for name, value in network.named_parameters() if name.endswith(".weight")]
    others = [value for name, value in network.named_parameters() if not name.endswith(".weight")]
    optimizers = (
        torch.optim.Muon(layers, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True),
    )
    starts = range(0, len(pages), _PAGES_PER_STEP)
    for epoch in range(EPOCHS):
        dice.shuffle(pages)
        for start in starts:
            progress = (epoch + start / len(pages)) / EPOCHS
            network.zero_grad()
            loss(network, join(pages[start : start + _PAGES_PER_STEP])).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimizer in optimizers:
                # A short warm-up, then a straight line down to zero.
                optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(20 * progress, 1 - progress)
                optimizer.step()
    return network.eval()
