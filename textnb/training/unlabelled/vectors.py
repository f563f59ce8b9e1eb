"""Embed the texts once, for the guessing and for the model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.gaussian.lda_qda import GaussianClassifier
from textnb.data.records import Batch
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.pretrained import Encoder
from textnb.keywords import Embed
from textnb.settings import Settings
from textnb.storage.state import State
from textnb.training.prepare import CALLABLE, embedded
from textnb.training.unlabelled.features import Features


class Embedded(NamedTuple):
    """The texts under a pretrained model, or under the caller's function."""

    vectors: np.ndarray
    encoder: Encoder | None  # None for a function

    @classmethod
    def of(cls, texts: list[str], settings: Settings, embed: Embed | None) -> Embedded:
        if embed:
            return cls(np.asarray(embedded(Batch(count=len(texts), texts=texts), embed).vectors), None)
        encoder = Encoder.find(str(settings.embed), settings.embed_prefix)
        return cls(encoder.embed(texts), encoder)

    def for_training(self, features: Features, settings: Settings) -> tuple[np.ndarray | None, Settings]:
        """Return any vectors to train on in place of the texts, and the settings that then apply.

        LDA gets the embedding joined with the pool's LSA. Other methods embed the texts as they always do.
        """
        if self.encoder is None:
            return self.vectors, settings
        if settings.method == "lda":
            return features.vectors, replace(settings, embed=CALLABLE, embed_prefix=None)
        return None, settings

    def for_texts(self, state: State, features: Features) -> State:
        """Return a model that was trained on those vectors as one that makes them itself."""
        if self.encoder is None or not state.inputs.vectors:
            return state
        assert isinstance(state.classifier, GaussianClassifier)
        classifier = replace(state.classifier, embedding=Embedding(replace(self.encoder, lsa=features.lsa)))
        return replace(state, classifier=classifier, inputs=replace(state.inputs, vectors=False))
