"""Fits one network to a set of examples."""

import random

import numpy as np
import torch

from noxa.extraction.selection.model import Vocabulary
from training.batches import common_words, join, prepare
from training.examples import Example
from training.network import Network, loss

EPOCHS = 11
_PAGES_PER_STEP = 8
_LEARNING_RATE = 4e-3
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
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    starts = range(0, len(pages), _PAGES_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, total_steps=EPOCHS * len(starts), pct_start=0.1
    )
    for _ in range(EPOCHS):
        dice.shuffle(pages)
        for start in starts:
            optimizer.zero_grad()
            loss(network, join(pages[start : start + _PAGES_PER_STEP])).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    return network.eval()
