"""Which models show what a denoiser is worth."""

from robustlab.analysis.results import Results
from robustlab.models.recipe import TrainedRecipe


def variance_sweeps(results: Results) -> list[dict[float, str]]:
    """Groups of models that differ only in the variance their denoiser keeps, by that fraction."""
    groups: dict[tuple[int, str], dict[float, str]] = {}
    for model in map(results.model, results.models):
        if denoiser := model.recipe.denoiser:
            rest = model.recipe.model_dump_json(exclude={"name": True, "denoiser": {"variance"}})
            groups.setdefault((id(model.run), rest), {})[denoiser.variance] = model.name
    return [dict(sorted(group.items())) for group in groups.values() if len(group) > 1]


def denoiser_controls(results: Results) -> dict[str, str]:
    """For each classifier's first denoised model, the same recipe without the denoiser.

    A denoiser also clips, so a control that clips is preferred: PCA gets credit for the rest.
    """
    found: dict[str, tuple[str, str]] = {}
    for name in results.models:
        controls = [other for other in results.models if is_control(results, other, name)]
        if controls:
            control = max(controls, key=lambda other: _clips(results, other))
            found.setdefault(results.model(name).recipe.kind, (name, control))
    return dict(found.values())


def is_control(results: Results, control: str, model: str) -> bool:
    """Whether `control` is `model` without its denoiser, and perhaps with clipping in its place."""
    plain, denoised = (results.model(name).recipe for name in (control, model))
    unlike = {"name", "denoiser", "clip"}
    return (
        bool(denoised.denoiser and not plain.denoiser)
        and _clips(results, control) >= _clips(results, model)
        and plain.model_dump(exclude=unlike) == denoised.model_dump(exclude=unlike)
    )


def _clips(results: Results, model: str) -> bool:
    recipe = results.model(model).recipe
    return not isinstance(recipe, TrainedRecipe) or recipe.clip
