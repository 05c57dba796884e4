"""A card for each recipe, with a picture of what it trains on."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout

from robustlab.corruptions import augment
from robustlab.data import Dataset
from robustlab.data.images.sizing import stretch
from robustlab.data.photos import photos_at
from robustlab.images import Image
from robustlab.models.networks.recipe import NetworkRecipe
from robustlab.models.recipe import Recipe, TrainedRecipe
from robustlab.models.training.options import Training
from robustlab.progress import Progress
from robustlab.study import built_in_recipes

from ...overrides import guarded
from ...samples import preview_pca, showpiece
from ...state import AppState
from ...theme import CARD_GAP, GAP
from ...widgets.frames import Card, Fold, Page, restyle
from ...widgets.layout import STRETCH, add, clear, column, panel, row, scrolled
from ...widgets.pictures import Picture
from ...widgets.text import ElidedLabel, Label
from .settings import AdvancedSettings
from .tests import TestsCard

_USUAL = ("clean", "mixed", "rotated", "pca-denoised", "camera", "rotated-mixed")
_COLUMNS = 2
_DRAWS = 6


class ModelsTab(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(margin=0)
        self._state, self._draft = state, state.draft
        self.cards: dict[str, RecipeCard] = {}
        self._pictured: Dataset | None = None
        self._usual, self._others = QGridLayout(), QGridLayout()
        for grid in (self._usual, self._others):
            grid.setSpacing(GAP)
            grid.setContentsMargins(0, 0, 0, 0)
            for place in range(_COLUMNS):
                grid.setColumnStretch(place, 1)
        self.more = Fold("More models", panel(self._others))
        self.tests = TestsCard(state)
        self.settings = AdvancedSettings(state)
        self.advanced = Fold("Advanced settings", self.settings)
        parts = column(
            self._usual, self.more, self.tests, self.advanced, gap=GAP // 2, grow=self.tests
        )
        add(self.body, scrolled(parts))
        state.draft.study_changed.connect(self.invalidate)

    def refresh(self) -> None:
        draft = self._draft
        if [card.recipe for card in self.cards.values()] != list(draft.recipes.values()):
            self._lay_out_cards()
        for card in self.cards.values():
            card.show_chosen(card.recipe in draft.study.models)
        hidden = [card for card in self.cards.values() if self._others.indexOf(card) >= 0]
        ticked = sum(card.tick.isChecked() for card in hidden)
        self.more.summary.setText(f"{ticked} ticked" if ticked else "")
        self.tests.refresh()
        self.settings.refresh()
        self.advanced.summary.setText(self.settings.summary())
        if draft.dataset and draft.dataset is not self._pictured:
            self._pictured = draft.dataset
            recipes = list(draft.recipes.values())
            # Fitting a PCA takes a while, and must not hold up the other pictures.
            for worker, has_denoiser in ((self._state.previews, False), (self._state.files, True)):
                chosen = [recipe for recipe in recipes if bool(recipe.denoiser) == has_denoiser]
                work = partial(_training_pictures, draft.dataset, chosen)
                worker.submit(work, self._show_pictures, key=self)

    def _lay_out_cards(self) -> None:
        clear(self._usual)
        clear(self._others)
        training, recipes = self._draft.study.training, self._draft.recipes
        self.cards = {name: RecipeCard(recipe, training) for name, recipe in recipes.items()}
        self._pictured = None
        built_in = [entry.recipe for entry in built_in_recipes().values()]
        for name, card in self.cards.items():
            grid = self._others if card.recipe in built_in and name not in _USUAL else self._usual
            grid.addWidget(card, *divmod(grid.count(), _COLUMNS))
            card.tick.clicked.connect(self._on_ticked)

    def _on_ticked(self) -> None:
        ticked = [card.recipe for card in self.cards.values() if card.tick.isChecked()]
        if ticked:
            self._draft.edit(models=ticked)
        else:
            self._state.messages.info("A study needs at least one model. Tick another first.")
            self.invalidate()

    def _show_pictures(self, pictures: dict[str, Image]) -> None:
        for name, card in self.cards.items():
            if name in pictures:
                card.picture.show_image(pictures[name])


@guarded
class RecipeCard(Card):
    def __init__(self, recipe: Recipe, training: Training) -> None:
        super().__init__()
        self.recipe = recipe
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.picture = Picture(7 * GAP, f"A training image of {recipe.name}")
        self.tick = QCheckBox()
        self.tick.setProperty("role", "bare")
        self.tick.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tick.setAccessibleName(recipe.name)
        name = ElidedLabel(recipe.name, "heading")
        about = Label(describe(recipe, training), "muted", wrap=True)
        words = column(row(name, self.tick, grow=name), about, STRETCH, gap=GAP // 2)
        self.body.addLayout(row(column(self.picture, STRETCH), words, gap=CARD_GAP, grow=words))

    def show_chosen(self, chosen: bool) -> None:
        self.tick.setChecked(chosen)
        restyle(self, "chosen", chosen)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.tick.click()


def describe(recipe: Recipe, training: Training) -> str:
    entry = built_in_recipes().get(recipe.name)
    if entry and entry.recipe == recipe:
        return entry.description
    if not isinstance(recipe, TrainedRecipe):
        return "Already trained, elsewhere."
    is_usual = type(recipe) is NetworkRecipe and not recipe.network
    parts = [] if is_usual else [f"Uses {recipe.describe(training)}."]
    for each in recipe.trained_on:
        conditions = " or ".join(map(str, each.one_of))
        fraction = "All" if each.probability == 1 else f"{each.probability:.0%} of"
        parts.append(
            f"{fraction} training images get {conditions}{'' if recipe.clip else ', unclipped'}."
        )
    if recipe.denoiser:
        parts.append(f"PCA keeps {recipe.denoiser.variance:.0%} of the variance.")
    if recipe.average_turns:
        parts.append("Averages four rotations by 90°.")
    return " ".join(parts) or "Trained on the images as they are."


def _training_pictures(
    dataset: Dataset, recipes: list[Recipe], progress: Progress
) -> dict[str, Image]:
    """One image as each recipe might show it: of a few draws, one that has plainly changed."""
    rows = np.full(_DRAWS, showpiece(dataset))
    images, photos = dataset.images[rows], np.array(photos_at(dataset, rows, dataset.photo_side)[:])
    keys, pictures = np.arange(_DRAWS, dtype=np.uint64), {}
    for recipe in recipes:
        progress.check()
        drawn = augment(photos, recipe.trained_on, seed=0, background=dataset.background, keys=keys)
        drawn = np.array([stretch(photo, dataset.shape[:2]) for photo in drawn])
        if recipe.denoiser:
            drawn = preview_pca(dataset).keeping(recipe.denoiser.variance).reconstruct(drawn)
        change = np.abs(drawn.astype(np.int16) - images).mean(axis=(1, 2, 3))
        pictures[recipe.name] = drawn[np.argsort(change)[-2]].astype(np.uint8)
    return pictures
