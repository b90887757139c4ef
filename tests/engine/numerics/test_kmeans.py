import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from freerun.numerics.kmeans import kmeans

POINTS = np.random.default_rng(0).normal(size=(3000, 3))


def centres(points, labels):
    return np.array([points[labels == k].mean(axis=0) for k in range(labels.max() + 1)])


def test_is_as_good_as_lloyds_plain_iteration():
    labels = kmeans(POINTS, 40)
    squares = cdist(POINTS, centres(POINTS, labels), "sqeuclidean")
    assert (squares.argmin(axis=1) == labels).mean() > 0.98
    theirs, own = kmeans2(POINTS, 40, iter=100, minit="++", seed=0)
    assert squares[np.arange(3000), labels].sum() < 1.03 * ((POINTS - theirs[own]) ** 2).sum()


def test_finds_small_and_distant_groups():
    truth = np.append(np.zeros(2990, int), np.arange(1, 11))
    labels = kmeans(POINTS + 1000.0 * truth[:, None], 11)
    assert len(set(zip(labels, truth, strict=True))) == len(set(labels)) == 11


def test_the_order_of_rows_does_not_matter():
    np.testing.assert_array_equal(kmeans(POINTS, 25), kmeans(POINTS[::-1], 25)[::-1])


def test_fewer_distinct_rows_than_groups():
    assert np.bincount(kmeans(np.repeat(POINTS[:3], 100, axis=0), 10)).tolist() == [100] * 3
