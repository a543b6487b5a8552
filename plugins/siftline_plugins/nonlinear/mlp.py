"""A multi-layer perceptron."""

import warnings
from typing import Annotated

import numpy as np

from siftline.plugin import Doubles, Values, about, import_extra
from siftline_plugins.nonlinear.learner import RoundLearner, RoundOptions
from siftline_plugins.nonlinear.window import Vector

# Inputs start at zero, so a unit needs a push to be active at all.
FIRST_BIAS = 0.1


class MlpOptions(RoundOptions, frozen=True):
    hidden: Annotated[
        tuple[Annotated[int, about("", ge=1, le=1024)], ...],
        about("The sizes of the hidden layers.", min_length=1, max_length=8),
    ] = (32,)
    rate: Annotated[float, about("Adam's learning rate.", gt=0, le=1)] = 0.02
    replay: Annotated[int, about("Older examples that join each round.", ge=0, le=4096)] = 48


class Mlp(RoundLearner[MlpOptions]):
    """A multi-layer perceptron, trained on each few labels and some older ones (extra
    `learners`)."""

    name = "mlp"
    options_type = MlpOptions

    def __init__(self, options: MlpOptions) -> None:
        self._library = import_extra("sklearn.neural_network", "learners", "the stage mlp")
        random, sizes = np.random.default_rng(options.seed), (*options.hidden, 0)
        arrays = {"weights0": np.zeros((2**options.bits, sizes[0]), np.float32)}
        for layer, size in enumerate(sizes):
            arrays[f"biases{layer}"] = np.full(size, FIRST_BIAS, np.float32)
            if layer:
                arrays[f"weights{layer}"] = _random_weights(random, sizes[layer - 1], size)
        super().__init__(options, arrays)
        self._last = len(options.hidden)

    def _predict(self, vector: Vector) -> Doubles:
        rows, signal = vector.slots, vector.values
        for layer in range(self._last + 1):
            weights = self._arrays[f"weights{layer}"]
            weights, signal = (weights, signal.clip(0)) if layer else (weights[rows], signal)
            # Not BLAS, whose rounding depends on the processor.
            signal = (weights * signal[:, np.newaxis]).sum(axis=0) + self._arrays[f"biases{layer}"]
        if not len(signal):
            return np.full(self._classes, 1 / self._classes)
        odds = np.zeros(self._classes)  # a class that no round has seen yet gets none
        odds[: len(signal)] = np.exp(signal.astype(np.float64) - signal.max())
        return odds / float(odds.sum())

    def _train(self, random: np.random.Generator) -> None:
        self._add_classes(random)
        count = len(self._window.targets)
        older = max(count - self._fresh, 0)
        replayed = random.choice(older, min(self.options.replay, older), replace=False)
        chosen = random.permutation([*replayed, *range(older, count)]).tolist()
        matrix, slots = self._window.matrix(chosen)
        wanted = np.eye(self._classes)[[self._window.targets[at] for at in chosen]]

        # The library gets only the rows of the first layer that these examples use.
        layers = range(self._last + 1)
        table, *deeper = (self._arrays[f"weights{layer}"] for layer in layers)
        network = self._library.MLPClassifier(
            self.options.hidden,
            alpha=0.0,
            batch_size=len(chosen),
            learning_rate_init=self.options.rate,
            max_iter=1,
            shuffle=False,
            random_state=0,
            warm_start=True,
        )
        with warnings.catch_warnings(action="ignore"):  # that one pass does not converge
            network.fit(np.zeros((len(chosen), 1), np.float32), wanted)  # only sets it up
            network.n_features_in_, network.out_activation_ = len(slots), "softmax"
            network.coefs_ = [table[slots], *deeper]
            network.intercepts_ = [self._arrays[f"biases{layer}"] for layer in layers]
            network.fit(matrix, wanted)  # changes those arrays in place
        table[slots] = network.coefs_[0]

    def _add_classes(self, random: np.random.Generator) -> None:
        weights, biases = f"weights{self._last}", f"biases{self._last}"
        if new := self._classes - len(self._arrays[biases]):
            columns = _random_weights(random, self.options.hidden[-1], new)
            self._arrays[weights] = np.hstack([self._arrays[weights], columns])
            self._arrays[biases] = np.pad(self._arrays[biases], (0, new))


def _random_weights(random: np.random.Generator, inputs: int, outputs: int) -> Values:
    bound = (6 / inputs) ** 0.5
    return random.uniform(-bound, bound, (inputs, outputs)).astype(np.float32)
