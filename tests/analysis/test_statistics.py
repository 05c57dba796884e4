import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from robustlab.analysis.statistics import Proportion, holm, mid_p_mcnemar, welch_p
from robustlab.analysis.wording import percent

accuracies = st.lists(
    st.integers(0, 1000).map(lambda at: at / 1000), min_size=2, max_size=100, unique=True
)


@given(st.integers(1, 100_000), st.floats(0, 1))
def test_wilson_interval_agrees_with_statsmodels(n, fraction):
    share = Proportion.of(count := round(n * fraction), n)
    assert (share.low, share.high) == pytest.approx(proportion_confint(count, n, method="wilson"))
    assert 0 <= share.low <= share.value <= share.high <= 1


def test_a_share_of_no_images_is_not_a_number():
    assert math.isnan(Proportion.of(0, 0).value)


@given(st.integers(0, 6000), st.integers(1, 200))
def test_mid_p_is_the_exact_p_less_the_observed_point(fewer, lead):
    exact = mcnemar([[0, fewer], [fewer + lead, 0]], exact=True).pvalue
    expected = exact - stats.binom.pmf(fewer, 2 * fewer + lead, 0.5)
    assert mid_p_mcnemar(fewer, fewer + lead) == pytest.approx(expected, rel=1e-7, abs=0)
    assert mid_p_mcnemar(fewer + lead, fewer) == mid_p_mcnemar(fewer, fewer + lead)


@pytest.mark.parametrize("count", [0, 1, 500])
def test_an_even_split_is_no_evidence(count):
    assert mid_p_mcnemar(count, count) == 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_holm_agrees_with_statsmodels(p_values):
    with pytest.MonkeyPatch.context() as patch:
        # statsmodels collects garbage in each call, which would take most of this test's time.
        patch.setattr("gc.collect", int)
        assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(accuracies, accuracies)
def test_welch_agrees_with_scipy(first, second):
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert welch_p(first, second) == pytest.approx(expected, rel=1e-4, abs=1e-12)


def test_a_single_seed_borrows_the_variance_of_the_other_recipe():
    expected = stats.ttest_ind([0.9], [0.7, 0.75, 0.8]).pvalue
    assert welch_p([0.9], [0.7, 0.75, 0.8]) == pytest.approx(expected)


def test_recipes_without_randomness_differ_only_if_their_scores_do():
    assert welch_p([0.1] * 3, [0.1] * 2) == 1
    assert welch_p([0.1] * 3, [0.2] * 3) == 0


def test_rounding_never_claims_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == [
        "0.0%",
        "0.1%",
        "99.9%",
        "100.0%",
    ]
