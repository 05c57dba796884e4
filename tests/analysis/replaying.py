"""What sampling would have made of a run that has every prediction."""

from dataclasses import replace

import numpy as np

from robustlab.corruptions import CLEAN
from robustlab.study import Predictions
from robustlab.study.runs.run import UNSCORED
from robustlab.study.scoring.sample_sizes import draw_sample, first_size, next_sizes


def sampled_again(run, seed):
    study = run.study.changed(sampled=run.study.tests)
    sample = draw_sample(run.test, run.models[0].predictions[CLEAN], seed)
    sizes, grown = {}, dict.fromkeys(study.sampled, first_size(run.test))
    while grown != sizes:
        sizes = grown
        images = {size: sample.first(size) for size in set(sizes.values())}
        scores = [
            {c: _only(p, images[sizes[c]]) if c in sizes else p for c, p in m.predictions.items()}
            for m in run.models
        ]
        grown = next_sizes(sizes, scores, run.test, sample)
    manifest = run.manifest.model_copy(update={"study": study}).with_sample_sizes(sizes)
    models = (replace(m, predictions=each) for m, each in zip(run.models, scores, strict=True))
    return replace(run, manifest=manifest, models=tuple(models), sample=sample)


def _only(whole, images):
    return Predictions(np.where(images, whole.predicted, np.int16(UNSCORED)), whole.confidence)
