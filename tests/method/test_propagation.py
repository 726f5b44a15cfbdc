import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.kernel import similarities, theirs
from mtls_spark.method import propagation
from mtls_spark.method.propagation import propagate


def groups(*sizes, inside=0.9):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return np.where(labels[:, None] == labels, inside, 0.1).astype(np.float32), labels


def net_similarity(s, preference, exemplars):
    points = np.arange(len(s))
    return np.where(exemplars == points, preference, s[points, exemplars]).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("preference", [0.65, 0.55, 0.1, -2.0])
def test_agrees_with_scikit_learn(preference, seed):
    s = similarities(300, seed)
    result = propagate(s.copy(), preference)
    assert result.converged
    assert adjusted_rand_score(result.exemplars, theirs(s, preference)[0]) >= 0.99


def test_agrees_with_scikit_learn_on_asymmetric_similarities_and_a_preference_for_each_point():
    random = np.random.default_rng(1)
    s = similarities(200) + random.uniform(0, 0.1, (200, 200)).astype(np.float32)
    preference = random.uniform(0, 0.6, 200)
    assert adjusted_rand_score(propagate(s.copy(), preference).exemplars, theirs(s, preference)[0]) == 1


@pytest.mark.parametrize("preference", [0.7, 0.5, 0.0, -3.0])
def test_leaving_out_distant_pairs_changes_nothing(monkeypatch, preference):
    results = []
    for share in (-1, 1):
        monkeypatch.setattr(propagation, "_SPARSE_SHARE", share)
        result = propagate(similarities(257), preference)
        results.append((result.exemplars.tolist(), result.iterations, result.converged))
    assert results[0] == results[1]


def test_no_points_and_one_point():
    assert propagate(np.zeros((0, 0)), 0.5).exemplars.tolist() == []
    assert propagate(np.ones((1, 1)), 0.5).exemplars.tolist() == [0]


def test_identical_points_are_one_cluster_unless_each_prefers_itself():
    assert propagate(np.ones((8, 8)), 0.6).exemplars.tolist() == [0] * 8
    assert propagate(np.ones((3, 3)), 2.0).exemplars.tolist() == [0, 1, 2]


@pytest.mark.parametrize("inside", [0.61, 0.9, 1.0])
@pytest.mark.parametrize("sizes", [(2, 2, 1), (8, 1), (40, 2, 3, 1, 1, 2), (2,) * 50, (150, 150)])
def test_exact_ties_are_broken(sizes, inside):
    s, labels = groups(*sizes, inside=inside)
    assert adjusted_rand_score(propagate(s, 0.6).exemplars, labels) == 1


def test_the_seed_settles_ties():
    s, _ = groups(*[3] * 20)
    first, again, other = (propagate(s.copy(), 0.6, seed=seed).exemplars.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("preference", [0.6, -2.0])
def test_two_iterations_fall_back_to_a_sound_and_repeatable_answer(preference):
    s = similarities(300)
    first, again = (propagate(s.copy(), preference, max_iterations=2) for _ in range(2))
    assert (first.converged, first.iterations) == (False, 2)
    assert first.exemplars.tolist() == again.exemplars.tolist() == first.exemplars[first.exemplars].tolist()
    full = propagate(s.copy(), preference)
    assert net_similarity(s, preference, first.exemplars) > 0.97 * net_similarity(s, preference, full.exemplars)


def test_takes_read_only_and_column_major_matrices():
    s = similarities(60)
    frozen = s.copy()
    frozen.flags.writeable = False
    expected = propagate(s.copy(), 0.6).exemplars.tolist()
    assert propagate(frozen, 0.6).exemplars.tolist() == expected
    assert propagate(np.asfortranarray(s), 0.6).exemplars.tolist() == expected


@pytest.mark.parametrize(
    ("s", "preference", "message"),
    [(np.ones((2, 3)), 0, "square"), (np.full((2, 2), np.nan), 0, "finite"), (np.eye(2), np.inf, "finite")],
)
def test_refuses_unusable_input(s, preference, message):
    with pytest.raises(ValueError, match=message):
        propagate(s, preference)
