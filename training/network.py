"""The computation of `noxa.extraction.selection.model`, on a batch of pages and with gradients."""

from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from noxa.extraction.selection.marks import MARK_COUNT
from noxa.extraction.selection.model import (
    ACROSS,
    CONTAINER_SCORE,
    DOWN,
    MAX_DEVIATION,
    MESSAGE_SIZE,
    PAGE_TYPES,
    UP,
)

WORD_SIZE = 12
STATE_SIZE = 64
PAGE_SIZE = 16
ROUNDS = 2

# Hiding some words, and at times all of a page's, keeps the model working on unknown languages
# and on sites whose class names mean nothing.
_WORD_DROPOUT = 0.35
_PAGE_DROPOUT = 0.15
_STATE_DROPOUT = 0.15

_FADE = 0.5
_CONTAINER_WEIGHT = 0.03
_TYPE_WEIGHT = 0.1


class Network(nn.Module):
    def __init__(self, vocabulary: np.ndarray, numbers: np.ndarray) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer("centre", torch.from_numpy(numbers.mean(0)))
        self.register_buffer("scale", torch.from_numpy(1 / (numbers.std(0) + 0.05)))
        self.words = nn.Parameter(torch.randn(len(vocabulary) + 1, WORD_SIZE) * 0.02)
        self.encode_row = nn.Linear(numbers.shape[1] + MARK_COUNT + 4 * WORD_SIZE, STATE_SIZE)
        self.encode_page = nn.Linear(numbers.shape[1] + 2 * WORD_SIZE, PAGE_SIZE)
        self.page_to_row = nn.Linear(PAGE_SIZE, STATE_SIZE)
        aggregate_size = (
            STATE_SIZE
            + CONTAINER_SCORE.stop
            + 6 * (UP.stop - UP.start)
            + 4 * (ACROSS.stop - ACROSS.start)
        )
        for index in range(ROUNDS):
            self.add_module(f"message{index}", nn.Linear(STATE_SIZE, MESSAGE_SIZE))
            self.add_module(f"update{index}", nn.Linear(aggregate_size, STATE_SIZE))
        self.decide = nn.Linear(STATE_SIZE, 2)
        self.classify = nn.Linear(PAGE_SIZE + 2 * STATE_SIZE, len(PAGE_TYPES))

    def forward(self, batch: SimpleNamespace) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's log odds and log chance to be the best container, and each page's type."""
        rows, page = self._inputs(batch)
        page = self.encode_page(page).relu()
        state = (
            self.encode_row(rows) + self.page_to_row(page).index_select(0, batch.row_pages)
        ).relu()
        for index in range(ROUNDS):
            dropped = self._dropped(state)
            aggregated, best = _aggregate(
                batch, dropped, self.get_submodule(f"message{index}")(dropped)
            )
            state = state + self.get_submodule(f"update{index}")(aggregated).relu()
        decision = self.decide(self._dropped(state))
        odds = decision[:, 0] + _sum_above(batch, decision[:, 1:])[:, 0] / 4
        mean = _add_up(state, batch.row_pages, len(page)) / batch.row_pages.bincount()[:, None]
        return odds, best, self.classify(torch.cat((page, state[batch.root], mean), 1))

    def export(self) -> dict[str, np.ndarray]:
        weights = {
            name: (value.T if name.endswith(".weight") else value).numpy().copy()
            for name, value in self.state_dict().items()
        }
        weights["decide.weight"][:, 1] /= 4
        weights["decide.bias"][1] /= 4
        halves = {name: value.astype(np.float16) for name, value in weights.items()}
        return {"vocabulary": self.vocabulary, **halves}

    def _dropped(self, state: Tensor) -> Tensor:
        if not self.training:
            return state
        # A few masks, dealt out to the rows, are much quicker than a random number for each value.
        masks = (torch.rand(64, STATE_SIZE) > _STATE_DROPOUT) / (1 - _STATE_DROPOUT)
        return state * masks.index_select(0, torch.randint(64, (len(state),)))

    def _inputs(self, batch: SimpleNamespace) -> tuple[Tensor, Tensor]:
        numbers = batch.words
        if self.training:
            pages = len(batch.root)
            shown = (torch.rand(pages * 3) > _PAGE_DROPOUT)[
                batch.word_pages * 3 + batch.word_sources
            ]
            # A word is hidden all over a page, or its repeats would give it away.
            dice = torch.rand(8191) > _WORD_DROPOUT
            numbers = numbers * (shown & dice[(numbers + batch.word_pages * 997) % 8191])
        words = self.words.index_select(0, numbers)
        owners = torch.zeros_like(numbers).index_fill(0, batch.string_starts[1:], 1).cumsum(0)
        strings = _add_up(words, owners, len(batch.string_starts)) * batch.string_scales
        rows = len(batch.labels)
        names = _add_up(strings.index_select(0, batch.row_names), batch.named_rows, rows)
        texts = (
            strings.index_select(0, batch.block_strings),
            words.index_select(0, batch.first_words),
            words.index_select(0, batch.last_words),
        )
        parts = (
            ((batch.numbers - self.centre) * self.scale).clamp(max=MAX_DEVIATION),
            batch.marks,
            names * batch.name_scales,
            _add_up(torch.cat(texts, 1), batch.blocks, rows),
        )
        page = parts[0][batch.root], strings[batch.page_strings].view(len(batch.root), -1)
        return torch.cat(parts, 1), torch.cat(page, 1)


def loss(network: Network, batch: SimpleNamespace) -> Tensor:
    odds, best, page_types = network(batch)
    pages = len(batch.root)
    errors = functional.binary_cross_entropy_with_logits(
        odds, batch.labels, batch.weights, reduction="none"
    )
    # Some references are cut short or plain wrong, so a page's pull fades as its loss grows.
    errors = (_add_up(errors[:, None], batch.row_pages, pages) / _FADE).log1p().sum() * _FADE
    kept, content = odds.sigmoid() * batch.counts, batch.labels * batch.counts
    both, either = _add_up(
        torch.stack((kept * batch.labels, kept + content), 1), batch.row_pages, pages
    ).T
    missed_f1 = ((1 - (2 * both + 1) / (either + 1)) * batch.trust).sum()
    wrong_container = -(best * batch.best).sum()
    wrong_type = functional.cross_entropy(page_types, batch.page_type, reduction="sum")
    return (
        errors + missed_f1 + _CONTAINER_WEIGHT * wrong_container + _TYPE_WEIGHT * wrong_type
    ) / pages


def _add_up(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add(0, owners, values)


def _sum_above(batch: SimpleNamespace, values: Tensor) -> Tensor:
    return (_add_up(values, batch.firsts, len(values)) - values).cumsum(0) + values


def _aggregate(batch: SimpleNamespace, state: Tensor, messages: Tensor) -> tuple[Tensor, Tensor]:
    sizes = [part.stop - part.start for part in (DOWN, CONTAINER_SCORE, UP, ACROSS)]
    down, container_scores, up, across = messages.split(sizes, 1)
    pages = batch.row_pages
    highest = container_scores.new_zeros(len(batch.root)).scatter_reduce(
        0, pages, container_scores.detach()[:, 0], "amax", include_self=False
    )
    shifted = container_scores - highest[pages, None]
    best = shifted - _add_up(shifted.exp(), pages, len(batch.root)).log().index_select(0, pages)
    running = functional.pad((up * batch.message_weights).cumsum(0), (0, 0, 1, 0))
    running = running.index_select(0, batch.bounds.flatten()).view(len(state), 4, -1)
    before, below, after = (running.diff(dim=1) * batch.scales).unbind(1)
    below, across = below.contiguous(), across.contiguous()
    group_means = _add_up(below, batch.pattern_groups, len(batch.group_counts)) / batch.group_counts
    parts = (
        state,
        _sum_above(batch, torch.cat((down, 4 * best.exp()), 1)) / 4,
        before,
        below,
        after,
        below.index_select(0, batch.parents),
        below.index_select(0, batch.root[pages]),
        across.index_select(0, batch.parents),
        across.index_select(0, batch.previous) * batch.has_previous,
        across.index_select(0, batch.following) * batch.has_following,
        across.index_select(0, batch.headings) * batch.has_heading,
        group_means.index_select(0, batch.pattern_groups),
    )
    return torch.cat(parts, 1), best[:, 0]
