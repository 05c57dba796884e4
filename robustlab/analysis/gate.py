"""Rules that a run's models must keep, for continuous integration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self
from xml.etree import ElementTree

from robustlab.analysis.comparison import MEAN, baseline_differences, corrupted_weights
from robustlab.analysis.results import Results
from robustlab.analysis.robustness import mean_score
from robustlab.analysis.wording import p_value, percent, points, situation
from robustlab.corruptions import CLEAN, Condition
from robustlab.errors import RobustLabError

_AT_LEAST = re.compile(r"(.+?)\s*(?:>=|≥)\s*(\d{1,3}(?:\.\d+)?)\s*(%?)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(frozen=True, slots=True)
class Check:
    model: str
    rule: str
    passed: bool
    detail: str

    def __str__(self) -> str:
        return f"{'PASS' if self.passed else 'FAIL'}  {self.rule}: “{self.model}” {self.detail}."


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    least: float | None = None
    """In percent; None for `no-worse`."""
    condition: Condition | None = None
    """None for the mean over the corrupted conditions."""

    @classmethod
    def parse(cls, text: str, known: Sequence[Condition] = ()) -> Self:
        """A rule may give a `known` condition by its name."""
        text = text.strip()
        if text.lower() == "no-worse":
            return cls(text)
        if not (parts := _AT_LEAST.fullmatch(text)) or float(parts[2]) > 100:
            raise RobustLabError(
                f"“{text}” is not a rule. Write 'CONDITION>=PERCENT', 'mean>=PERCENT' or no-worse, "
                "in quotes, since a shell takes > for itself."
            )
        if 0 < float(parts[2]) <= 1 and not parts[3]:
            raise RobustLabError(
                f"In “{text}”, {parts[2]} would be {parts[2]}%. Write {100 * float(parts[2]):g} "
                f"or, if you mean that, {parts[2]}%."
            )
        condition = None if parts[1].lower() == "mean" else Condition.parse(parts[1], known)
        return cls(text, float(parts[2]), condition)

    @property
    def is_on_mean(self) -> bool:
        return self.least is not None and self.condition is None

    def is_in_doubt(self, results: Results) -> bool:
        """Whether the images that the samples leave out could change the outcome."""
        if not (self.is_on_mean and results.sample_sizes()):
            return False
        means = (mean_score(results, model, _corrupted(results)) for model in results.models)
        return any(mean and mean.low <= (self.least or 0) / 100 <= mean.high for mean in means)

    def checks(self, results: Results) -> Iterator[Check]:
        """A threshold holds for every model, the baseline too."""
        for model in results.models:
            if self.least is None:
                yield from self._against_baseline(results, model)
                continue
            tests = [self.condition] if self.condition else _corrupted(results)
            score = mean_score(results, model, tests)
            if score is None:
                raise RobustLabError(f"“{self.text}” needs a corrupted condition. Add --test.")
            where = situation(self.condition) if self.condition else "over the corrupted conditions"
            most = "at most " if self.condition and self.condition.attack else ""
            passed = round(100 * score.value, 9) >= self.least
            yield Check(model, self.text, passed, f"scores {most}{percent(score.value, 2)} {where}")

    def _against_baseline(self, results: Results, model: str) -> Iterator[Check]:
        baseline = results.baseline or model
        if model == baseline:
            return
        tests, mean = baseline_differences(results), corrupted_weights(results)
        compared = {
            "on clean images": tests.get((model, CLEAN)),
            "on the mean": tests.get((model, next(iter(mean)) if len(mean) == 1 else MEAN)),
        }
        for where, found in compared.items():
            if found:
                side = "below" if found.gain < 0 else "above"
                evidence = p_value(found.p) if found.is_significant else found.doubt
                detail = f"is {points(found.gain)} {side} “{baseline}” ({evidence})"
                passed = found.gain >= 0 or not found.is_significant
                yield Check(model, f"{self.text} {where}", passed, detail)


def _corrupted(results: Results) -> list[Condition]:
    return [each for each in results.conditions if each.steps]


def junit_xml(checks: Sequence[Check]) -> str:
    counts = {"tests": str(len(checks)), "failures": str(sum(not c.passed for c in checks))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="robustlab")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=check.model, name=check.rule)
        if not check.passed:
            ElementTree.SubElement(case, "failure", message=f"{check.model} {check.detail}")
        ElementTree.SubElement(case, "system-out").text = str(check)
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
