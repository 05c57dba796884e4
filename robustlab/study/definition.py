"""A study: data, recipes, test conditions and seeds, as one frozen value."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from robustlab.corruptions import CLEAN, Condition
from robustlab.data.images.spec import ImageSpec
from robustlab.data.request import DataRequest
from robustlab.errors import RobustLabError
from robustlab.models.recipe import AnyRecipe, Name, Recipe, TrainedRecipe
from robustlab.models.training.options import BatchSize, Epochs, LearningRate, Training
from robustlab.settings import Settings
from robustlab.study.recipes import built_in_named, find_recipe, named_apart
from robustlab.study.suites import default_tests, distinct, expanded

FOUR_MODELS = ("clean", "mixed", "rotated", "pca-denoised")


class SearchGrid(Settings):
    """The settings that a search tries, and what it selects on."""

    learning_rates: Annotated[tuple[LearningRate, ...], Field(min_length=1)] = (
        1e-2,
        1e-3,
        1e-4,
        1e-5,
    )
    batch_sizes: Annotated[tuple[BatchSize, ...], Field(min_length=1)] = (16, 32, 64, 128)
    epochs: Annotated[tuple[Epochs, ...], Field(min_length=1)] = (5, 10, 15, 20)
    rounds: Annotated[int, Field(ge=1, le=20)] = 3
    model: Name | None = None
    """The recipe to tune; the study's first if left out."""
    condition: Condition = CLEAN
    """Applied to the validation images."""


class Published(Settings):
    """A figure reported elsewhere, shown beside ours. `accuracy` is in percent."""

    model: Name
    condition: Condition = CLEAN
    subset: str = "all"
    accuracy: Annotated[float, Field(ge=0, le=100)]


class About(Settings):
    title: str = ""
    summary: str = ""
    credit: str = ""
    remarks: tuple[str, ...] = ()
    """How this protocol differs from the published one."""


class Additions(Settings):
    """Names of built-in recipes, and conditions or sets of them."""

    models: tuple[Name, ...] = ()
    tests: tuple[str, ...] = ()


class Study(Settings):
    name: Name = "study"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    tests: Annotated[tuple[Condition, ...], Field(min_length=1, max_length=2000)] = Field(
        default_factory=default_tests
    )
    benchmark: str | None = None
    """A folder laid out as CIFAR-10-C or MNIST-C, whose images stand for like-named conditions."""
    about: About = About()
    data: DataRequest = DataRequest()
    training: Training = Training()
    search: SearchGrid = SearchGrid()
    models: Annotated[tuple[AnyRecipe, ...], Field(min_length=1, max_length=200)] = Field(
        default_factory=lambda: tuple(map(find_recipe, FOUR_MODELS))
    )
    on_photos: Additions = Additions()
    """What joins the models and tests if the data is photos."""
    baseline: Name | None = None
    """The model that the others are measured against. A run always records one."""
    matters: tuple[Condition, ...] = ()
    """The tests by which the verdict ranks the models; all of them if left out."""
    sampled: tuple[Condition, ...] = ()
    """The tests that get only as many images as their intervals need."""
    published: tuple[Published, ...] = ()

    @property
    def baseline_name(self) -> str:
        """By default the user's own model, or else the first with nothing done to harden it."""
        if self.baseline:
            return self.recipe(self.baseline).name
        return min(self.models, key=lambda r: (isinstance(r, TrainedRecipe), not r.is_plain)).name

    @property
    def seeds(self) -> range:
        """One per repeat. Test images are corrupted with the first, for all models alike."""
        return range(self.seed, self.seed + self.repeats)

    def recipe(self, name: str) -> Recipe:
        for recipe in self.models:
            if recipe.name.casefold() == name.casefold():
                return recipe
        names = ", ".join(recipe.name for recipe in self.models)
        raise RobustLabError(f"There is no model called '{name}'. The models are: {names}.")

    def changed(self, **fields: Any) -> Self:
        """A validated copy. A dict changes only the keys it names in that table."""
        merged = dict(self)
        for name, value in fields.items():
            merged[name] = dict(merged[name]) | value if isinstance(value, dict) else value
        if "baseline" in fields:
            return self.checked(merged)
        # The baseline stays for as long as its model does.
        study = self.checked(merged | {"baseline": None})
        stays = (self.baseline or "").casefold() in [r.name.casefold() for r in study.models]
        return study.model_copy(update={"baseline": self.baseline}) if stays else study

    def extended(
        self,
        models: Iterable[Recipe] = (),
        tests: Iterable[Condition | str] = (),
        *,
        may_sample: bool = False,
    ) -> Self:
        """Unless it `may_sample` the new ones, each of `tests` gets every image from now on."""
        added, tests = [recipe for recipe in models if recipe not in self.models], list(tests)
        named = expanded(tests, self.tests)
        if may_sample:
            sampled = [*self.sampled, *(each for each in named if each not in self.tests)]
        else:
            sampled = [each for each in self.sampled if each not in named]
        return self.changed(
            models=[*self.models, *added], tests=[*self.tests, *tests], sampled=sampled
        )

    def for_data(self, spec: ImageSpec) -> Self:
        """With `on_photos` taken in or dropped."""
        if self.on_photos == Additions():
            return self
        added = self.on_photos if spec.kind == "photo" else Additions()
        study = self.changed(on_photos=Additions())
        known = [recipe.name for recipe in self.models]
        models = [recipe for recipe in map(find_recipe, added.models) if recipe.name not in known]
        return study.extended(models, () if self.benchmark else added.tests)

    def ranked_by(self, tests: Iterable[Condition | str]) -> Self:
        """With these as the tests that matter, and added to its tests if they are new."""
        matters = list(tests)
        return self.changed(matters=matters, tests=[*self.tests, *matters])

    @field_validator("data", mode="before")
    @classmethod
    def _list_one_path(cls, data: Any) -> Any:
        if isinstance(data, str | list):
            data = {"paths": data}
        if isinstance(data, dict) and "paths" in data:
            return data | {"paths": _listed(data["paths"])}
        return data

    @field_validator("tests", "matters", "sampled", mode="before")
    @classmethod
    def _expand_suites(cls, tests: Any, info: ValidationInfo) -> Any:
        tests = _listed(tests)
        is_list = isinstance(tests, list | tuple)
        return expanded(tests, info.data.get("tests", ())) if is_list else tests

    @field_validator("tests", "matters")
    @classmethod
    def _drop_repeats(
        cls, tests: tuple[Condition, ...], info: ValidationInfo
    ) -> tuple[Condition, ...]:
        if info.field_name == "matters" and any(test.attack for test in tests):
            raise ValueError("an attack gives only an upper bound, so it cannot rank models")
        # An attack is read against the same images without it.
        bases = [test.before_attack for test in tests if test.attack]
        return distinct((*tests, *bases))

    @field_validator("sampled")
    @classmethod
    def _keep_to_tests(
        cls, sampled: tuple[Condition, ...], info: ValidationInfo
    ) -> tuple[Condition, ...]:
        """An attack is read against its base, which therefore keeps every image."""
        tests = info.data.get("tests", ())
        whole = {CLEAN, *(c for test in tests if test.attack for c in (test, test.before_attack))}
        if sampled and tests and CLEAN not in tests:
            raise ValueError("samples are drawn by the scores on clean images; add clean to tests")
        wanted = set(sampled) - whole
        return tuple(test for test in tests if test in wanted)

    @field_validator("models", mode="before")
    @classmethod
    def _look_up_names(cls, models: Any) -> Any:
        models = _listed(models)
        if not isinstance(models, list | tuple):
            return models
        try:
            found = list(map(_with_built_in, models))
        except RobustLabError as error:
            raise ValueError(str(error)) from error
        return named_apart(found) if all(isinstance(each, str) for each in models) else found

    @field_validator("models")
    @classmethod
    def _check_names_differ(cls, models: tuple[Recipe, ...]) -> tuple[Recipe, ...]:
        # Each model gets a folder, and many file systems ignore letter case.
        name, count = Counter(recipe.name.casefold() for recipe in models).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} models are called '{name}'; give each its own name")
        return models

    @model_validator(mode="after")
    def _check_baseline(self) -> Self:
        names = [recipe.name for recipe in self.models]
        if self.baseline and self.baseline.casefold() not in map(str.casefold, names):
            raise ValueError(f"the baseline '{self.baseline}' is not among {', '.join(names)}")
        return self


def recounted(study: Study, title: str) -> str:
    """The default study's title counts its models, which data, options and extensions change."""
    count = len(study.models)
    words = {1: "One model", 4: "Four models", 5: "Five models"}.get(count, f"{count} models")
    counting = r"^(One|Four|Five|\d+) models?(?= on |$)"
    return re.sub(counting, words, title) if study.name == "four-models" else title


def _with_built_in(model: Any) -> Any:
    """A table called `mixed` starts from that recipe, rather than from a clean one."""
    if isinstance(model, str):
        return find_recipe(model)
    if isinstance(model, dict) and not (model.get("file") or model.get("function")):
        built_in = built_in_named(str(model.get("name")))
        return (built_in.model_dump(exclude_defaults=True) if built_in else {}) | model
    return model


def _listed(value: Any) -> Any:
    """People leave the brackets off a list of one."""
    return [value] if isinstance(value, str) else value
