"""The built-in recipes, and recipes made from a name, a file or a condition."""

import difflib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from pathlib import Path

from robustlab.corruptions import Augmentation, Condition, Step
from robustlab.corruptions.attack import NEEDS_A_MODEL
from robustlab.errors import RobustLabError
from robustlab.models.classical import ClassicalRecipe, MlpRecipe
from robustlab.models.files.recipe import FileRecipe, ForeignRecipe
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Denoiser, Recipe

_BROAD_MIX = (
    "gaussian-noise",
    "impulse-noise",
    "gaussian-blur",
    "motion-blur",
    "fog",
    "brightness",
    "contrast",
    "jpeg",
    "shear",
    "translate",
    "occlusion",
)
_LIGHTING = ("low-light", "over-exposure", "colour-cast", "shadow", "glare", "vignette")


@dataclass(frozen=True, slots=True)
class BuiltIn:
    recipe: Recipe
    description: str


def _sometimes(*conditions: str, probability: float) -> Augmentation:
    return Augmentation(one_of=tuple(map(Condition.parse, conditions)), probability=probability)


@cache
def built_in_recipes() -> dict[str, BuiltIn]:
    noise = _sometimes("gaussian-noise=0..100", probability=0.75)
    angle = _sometimes("rotate=any", probability=1)
    mix = _sometimes(*(f"{name}@1..5" for name in _BROAD_MIX), probability=0.75)
    light = _sometimes(*(f"{name}@1..5" for name in _LIGHTING), probability=0.7)
    framing = _sometimes("perspective@1..5", "crop@1..5", probability=0.4)
    webcam = _sometimes("cheap-webcam", probability=0.2)
    entries = (
        BuiltIn(NetworkRecipe(name="clean"), "Trained on the images as they are."),
        BuiltIn(
            NetworkRecipe(name="mixed", augment=(noise,)),
            "Three in four training images get noise, with sigma up to 100.",
        ),
        BuiltIn(
            NetworkRecipe(name="rotated", augment=(angle,)),
            "Every training image is rotated by a random angle.",
        ),
        BuiltIn(
            NetworkRecipe(name="pca-denoised", denoiser=Denoiser()),
            "Sees every image rebuilt from the components that hold 80% of the variance.",
        ),
        BuiltIn(
            NetworkRecipe(name="camera", augment=(framing, light, webcam)),
            "Trained on a camera's faults: poor light, glare, odd framing and a cheap webcam.",
        ),
        BuiltIn(
            NetworkRecipe(name="rotated-mixed", augment=(angle, noise)),
            "Training images are rotated, and three in four then get noise.",
        ),
        BuiltIn(
            NetworkRecipe(name="broad", augment=(mix,)),
            f"Trained on a mix of {len(_BROAD_MIX)} corruptions; the others test how that carries.",
        ),
        BuiltIn(
            NetworkRecipe(name="averaged", augment=(angle,), average_turns=True),
            "Trained on every angle; predicts with the mean over four rotations by 90°.",
        ),
        BuiltIn(
            NetworkRecipe(name="equivariant", network="equivariant"),
            "Group convolutions give the same prediction after any rotation by 90°.",
        ),
        BuiltIn(
            ClassicalRecipe(name="naive-bayes", classifier="naive-bayes"),
            "Gaussian naive Bayes on the pixels.",
        ),
        BuiltIn(
            ClassicalRecipe(name="nearest-neighbours", classifier="nearest-neighbours"),
            "A vote of the five most similar training images.",
        ),
        BuiltIn(
            MlpRecipe(name="mlp", classifier="mlp"),
            "A perceptron with hidden layers of 200 and 100 units.",
        ),
    )
    return {entry.recipe.name: entry for entry in entries}


def built_in_named(text: str) -> Recipe | None:
    entry = built_in_recipes().get(text.strip().lower().replace("_", "-").replace(" ", "-"))
    return entry.recipe if entry else None


def find_recipe(text: str) -> Recipe:
    """The built-in recipe of that name, or a recipe for the model file at that path."""
    if recipe := built_in_named(text):
        return recipe
    path = Path(text.strip())
    if path.suffix or len(path.parts) > 1 or path.is_dir():
        return FileRecipe.checked({"name": path.stem[:200], "file": {"path": str(path)}})
    recipes = built_in_recipes()
    close = difflib.get_close_matches(text.strip().lower(), recipes, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"The recipes are: {', '.join(recipes)}."
    raise RobustLabError(f"There is no recipe called '{text}'. {hint}")


def named_apart(recipes: Sequence[Recipe], beside: Sequence[Recipe] = ()) -> list[Recipe]:
    """Namesakes from elsewhere take as much of their paths as tells them apart, or a number."""

    def names(recipe: Recipe) -> list[str]:
        path = Path(recipe.file.path).absolute() if isinstance(recipe, FileRecipe) else None
        if path is None or recipe.name != path.stem:
            return [recipe.name] * 4
        return [path.stem, path.name, *(f"{path.parent.name}/{n}" for n in (path.stem, path.name))]

    everyone = [*beside, *(recipe for recipe in recipes if recipe not in beside)]
    counts = [Counter(names(each)[at].casefold() for each in everyone) for at in range(4)]
    taken, result = {recipe.name.casefold() for recipe in beside}, []
    for recipe in recipes:
        if isinstance(recipe, ForeignRecipe) and recipe not in beside:
            own = (
                n for n, seen in zip(names(recipe), counts, strict=True) if seen[n.casefold()] < 2
            )
            numbered = (f"{recipe.name[:190]} ({number})" for number in count(2))
            name = next(n for n in chain(own, [recipe.name], numbered) if n.casefold() not in taken)
            recipe = recipe.model_copy(update={"name": name[-200:]})
        taken.add(recipe.name.casefold())
        result.append(recipe)
    return result


def recipe_against(condition: Condition) -> NetworkRecipe:
    """A recipe that trains on `condition`, at every strength from none up to its own."""
    if condition.attack:
        raise RobustLabError(NEEDS_A_MODEL)
    if not condition.steps:
        raise RobustLabError("Clean images hold no corruption to train against.")
    return NetworkRecipe(
        name=f"against {condition}"[:200], augment=tuple(map(_up_to, condition.steps))
    )


def _up_to(step: Step) -> Augmentation:
    corruption, probability = step.corruption, 0.75
    if not corruption.graded:
        step, probability = Step(step.name), 0.5
    elif step.severity is not None:
        step = Step(step.name, severity_range=(1, step.severity))
    elif step.level is not None and corruption.period:
        angle = abs(math.remainder(step.level, corruption.period))
        step = Step(step.name, level_range=(-angle, angle))
    elif step.level is not None:
        step = Step(step.name, level_range=(corruption.neutral, step.level))
    return Augmentation(one_of=(Condition((step,)),), probability=probability)
