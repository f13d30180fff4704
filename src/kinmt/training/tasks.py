"""A task is one objective in one direction: an endless stream of batches that can be resumed."""

import time
from typing import Any

import numpy as np

from kinmt.decoding.search import search
from kinmt.decoding.settings import TIGHT_CAP, SearchSettings
from kinmt.errors import KinmtError
from kinmt.model.transformer import Transformer
from kinmt.text.segmenter import Segmenter
from kinmt.text.sentences import Sentences
from kinmt.training import ranks
from kinmt.training.batches import Batch, cut_batches
from kinmt.training.noise import join_pairs, split_subwords
from kinmt.training.objectives import Examples
from kinmt.training.placeholders import MarkerNoise
from kinmt.training.progress import GenerationCounts
from kinmt.training.settings import Route, TaskSettings, TrainingSettings

# Batches' worth of sentences that are sorted by length together.
_WINDOW_BATCHES = 2000
# A model has seen too few of its very longest sentences to translate such ones whole.
_USUAL_LENGTHS, _LEAST_LONGEST = 0.97, 24
_SHUFFLE, _CUT, _SAMPLE, _NOISE, _SPLIT, _MARK, _JOIN = range(7)


class Task:
    """Goes through the corpus in shuffled windows. Back-translation generates a whole window at once.

    All randomness follows from the seed and the counters, so the state is those and any generated text.
    """

    def __init__(
        self,
        settings: TaskSettings,
        route: Route,
        sides: dict[str, tuple[Sentences, Sentences]],
        halves: np.ndarray | None,
        stage: TrainingSettings,
        batch_tokens: int,
        seed: tuple[int, int],
        segmenter: Segmenter | None = None,
    ) -> None:
        """`halves` are the vocabulary's, for subword dropout. With a `segmenter`, `mt` teaches markers."""
        self.settings = settings
        self.route = route
        self.name = f"{settings.objective} {route.source}→{route.target}"
        if route.reads not in (route.source, route.target):
            self.name = f"{settings.objective} {route.reads}→{route.source}→{route.target}"
        self.generation = GenerationCounts()
        self.seconds_generating = 0.0
        self._read, self._targets = sides[route.reads][0], sides[route.target][1]
        self._halves, self._subword_dropout = halves, stage.subword_dropout
        self._batch_tokens = batch_tokens
        self._joined, self._most_tokens = stage.joined_pairs * settings.kind.teaches_markers, stage.max_units
        self._seed = seed

        fewest = settings.kind.fewest_tokens
        shorter = np.minimum(self._read.lengths, self._targets.lengths)
        longer = np.maximum(self._read.lengths, self._targets.lengths)
        self._rows = np.flatnonzero((shorter >= fewest) & (longer <= stage.max_units))
        if not len(self._rows):
            raise KinmtError(
                f"{self.name}: no line of {settings.corpus} has {fewest} to {stage.max_units} units. "
                "Raise `max_units`, or use another corpus."
            )
        usual = np.quantile(self._read.lengths[self._rows], _USUAL_LENGTHS, method="higher")
        self.longest_source = min(stage.max_units, max(_LEAST_LONGEST, int(usual)))
        self._markers = None
        if segmenter and settings.kind.teaches_markers:
            self._markers = MarkerNoise(self._read, self._targets, segmenter)
        self.left_out = len(longer) - len(self._rows)
        self.tokens = int(self._targets.lengths[self._rows].sum()) + len(self._rows)
        window_tokens = batch_tokens * (stage.generate_ahead if settings.kind.generates else _WINDOW_BATCHES)
        self._windows_per_epoch = min(-(-self.tokens // window_tokens), len(self._rows))

        self._window = -1
        self._position = 0
        self._epoch_order = (-1, self._rows)
        self._batches: list[np.ndarray] = []
        self._prepared: Batch | None = None
        self._whole_sources = self._window_sources = self._window_targets = Sentences.from_lists([])

    def next_batch(self, model: Transformer) -> Batch:
        if self._position == len(self._batches):
            self._window += 1
            self._position = 0
            sources = self._read.take(self._window_rows())
            self._open_window(self._generate(model, sources) if self.settings.kind.generates else sources)
        batch, self._prepared = self._prepared or self._batch(len(model.embedding)), None
        self._position += 1
        return batch

    def prepare(self, vocabulary_size: int) -> None:
        """Make the next batch ahead of time, if it is of this window. That changes no state."""
        if self._position < len(self._batches):
            self._prepared = self._prepared or self._batch(vocabulary_size)

    def _batch(self, vocabulary_size: int) -> Batch:
        rows, languages = self._batches[self._position], (self.route.source, self.route.target)
        sources, targets = self._window_sources.take(rows), self._window_targets.take(rows)
        random = self._random(_NOISE, self._window, self._position + 1)
        return self.settings.kind.batch(Examples(languages, sources, targets, vocabulary_size), random)

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = {"window": self._window, "position": self._position}
        state["seconds_generating"] = self.seconds_generating
        if self.settings.kind.generates:
            state |= {"tokens": self._whole_sources.tokens, "lengths": self._whole_sources.lengths}
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._window, self._position, self._prepared = state["window"], state["position"], None
        self.seconds_generating = state["seconds_generating"]
        if self._window < 0:
            return
        if self.settings.kind.generates:
            self._open_window(Sentences(np.asarray(state["tokens"]), np.asarray(state["lengths"])))
        else:
            self._open_window(self._read.take(self._window_rows()))

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([*self._seed, *purpose])

    def _window_rows(self) -> np.ndarray:
        epoch, window = divmod(self._window, self._windows_per_epoch)
        if self._epoch_order[0] != epoch:
            self._epoch_order = (epoch, self._random(_SHUFFLE, epoch).permutation(self._rows))
        return self._epoch_order[1][window :: self._windows_per_epoch]

    def _open_window(self, sources: Sentences) -> None:
        self._whole_sources, targets = sources, self._targets.take(self._window_rows())
        if self._joined:
            random = self._random(_JOIN, self._window)
            sources, targets = join_pairs(sources, targets, self._joined, self._most_tokens, random)
        if self._markers:
            sources, targets = self._markers.add_to(sources, targets, self._random(_MARK, self._window))
        if self._halves is not None:
            sources = split_subwords(
                sources, self._halves, self._subword_dropout, self._random(_SPLIT, self._window)
            )
        self._window_sources, self._window_targets = sources, targets
        random = self._random(_CUT, self._window)
        self._batches = cut_batches(sources, self._window_targets, self._batch_tokens, random)

    def _generate(self, model: Transformer, originals: Sentences) -> Sentences:
        start = time.monotonic()
        own = search(
            model,
            originals.take(np.arange(len(originals))[ranks.own_rows()]),
            (self.route.reads, self.route.source),
            SearchSettings(temperature=self.settings.temperature),
            TIGHT_CAP,
            seed=int(self._random(_SAMPLE, self._window).integers(2**62)) + ranks.rank(),
        )
        generated = ranks.gather(own, len(originals))
        self.generation = GenerationCounts.of(originals, generated, TIGHT_CAP.of(originals.lengths))
        self.seconds_generating += time.monotonic() - start
        return generated
