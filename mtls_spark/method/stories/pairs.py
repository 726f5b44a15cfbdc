"""Finding a group's neighbours, and describing two groups by features that mean the same in any crawl."""

import numpy as np

from mtls_spark.method.network import Features
from mtls_spark.method.stories.groups import (
    HELD,
    NAMES,
    PLAIN,
    WEIGHT,
    WIDTH,
    cohesion,
    key_terms,
    middle,
    spread,
)
from mtls_spark.method.stories.languages import bridge
from mtls_spark.method.vectors import TERMS, compact
from mtls_spark.text.compiled import compiled

KEY_TERMS, NEIGHBOURS = 24, 5  # a group is compared with the few that share most of its heaviest terms
_CROWDED = 12  # articles, for each day of a group's spread


class Surroundings:
    """How many of the articles of the time hold each term."""

    def __init__(self, groups: np.ndarray) -> None:
        self.size = groups["size"].sum()
        self.holding = np.bincount(groups["terms"].ravel(), groups["values"][:, :, HELD].ravel(), TERMS + 1)


def neighbours(groups: np.ndarray, present: np.ndarray, asking: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair each of the rows `asking` with its nearest others, each pair once. Both lists of rows ascend."""
    keys = compact(key_terms(groups, present, KEY_TERMS))
    holders = keys.tocsc()
    near = np.full((len(asking), NEIGHBOURS), -1)
    by_row, by_term = (keys.indptr, keys.indices, keys.data), (holders.indptr, holders.indices, holders.data)
    _nearest(np.searchsorted(present, asking), by_row, by_term, near)
    one, other = np.repeat(asking, NEIGHBOURS)[near.ravel() >= 0], present[near[near >= 0]]
    return distinct_pairs(one, other)


def distinct_pairs(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List each pair of two different rows once, the earlier row first."""
    return np.divmod(np.unique((np.minimum(one, other) << 32 | np.maximum(one, other))[one != other]), 1 << 32)


def describe_pairs(groups: np.ndarray, one: np.ndarray, other: np.ndarray, around: Surroundings) -> Features:
    """Describe pairs of rows. Of each pair, `a` is the smaller group and `b` the larger."""
    used, places = np.unique(np.r_[one, other], return_inverse=True)
    groups, (one, other) = groups[used], np.split(places, 2)
    size, first, last = groups["size"], groups["first"], groups["last"]
    swap = (size[one] > size[other]) | ((size[one] == size[other]) & (one < other))
    a, b = np.where(swap, other, one), np.where(swap, one, other)
    shared = np.zeros((len(a), 2, 7))
    _overlap(groups["terms"], groups["values"], a, b, around.holding, shared)
    weighted, plain, heaviest, of_a, of_b, holding, beside = shared.transpose(2, 0, 1)
    norms = groups["norms"] + 1e-9
    lengths, middles = np.sqrt(norms[a, :, WEIGHT] * norms[b, :, WEIGHT]), middle(groups)
    cosines = weighted / lengths
    plain = plain / np.sqrt(norms[a, :, PLAIN] * norms[b, :, PLAIN])
    bridged = bridge(groups, a, b)
    cosines[:, 1], plain[:, 1] = np.maximum(cosines[:, 1], bridged), np.maximum(plain[:, 1], bridged)
    whole = norms[:, :, WEIGHT].sum(axis=1)
    products = cosines * lengths
    features = {
        "cosine": np.sqrt(products.sum(axis=1) / np.sqrt(whole[a] * whole[b])),
        "mean_likeness": np.sqrt(products.sum(axis=1) / (size[a] * size[b])),
        "names_and_words": np.sqrt(cosines.prod(axis=1)),
        "days_between": np.log1p(np.maximum(np.maximum(first[a] - last[b], first[b] - last[a]), 0)),
        "days_apart": np.log1p(np.abs(middles[a] - middles[b])),
    }
    for part, kind in enumerate(("names", "words")):
        total = weighted[:, part] + 1e-9
        shares = {
            kind: cosines[:, part],
            f"plain_{kind}": plain[:, part],
            f"{kind}_beyond_the_first": cosines[:, part] * (1 - heaviest[:, part] / total),
            f"{kind}_of_a": np.maximum(of_a[:, part] / norms[a, part, WEIGHT], bridged * part),
            f"{kind}_of_b": np.maximum(of_b[:, part] / norms[b, part, WEIGHT], bridged * part),
            f"{kind}_common": holding[:, part] / total / (around.size + 20),
        }
        features |= {name: np.sqrt(share) for name, share in shares.items()}
        features[f"{kind}_elsewhere"] = beside[:, part] / total
    # How much of the one's main name the other has, against its own main name.
    names, weights = groups["terms"][:, :NAMES], groups["values"][:, :NAMES, WEIGHT]
    main, most = np.take_along_axis(names, weights.argmax(axis=1)[:, None], 1), weights.max(axis=1) + 1e-9
    in_b, in_a = ((weights[y] * (names[y] == main[x])).sum(axis=1) / most[y] for x, y in ((a, b), (b, a)))
    features |= {"main_name_in_b": in_b, "main_name_in_a": in_a, "main_names_in_both": in_a * in_b}
    # Two large groups share much by chance, so between them the names count for more.
    large = np.minimum(np.log(size[a]), 3)
    features |= {
        "large_and_names": (features["names"] - 0.6) * large,
        "large_and_main_names": (in_a * in_b - 0.3) * large,
    }
    own = {
        "size": np.log(size),
        "single": size == 1,
        "spread": np.log1p(spread(groups)),
        "cohesion": np.sqrt(cohesion(groups).sum(axis=1)),
        "news": groups["news"] / size,
        "length": groups["length"] / size,
        "named": norms[:, 0, WEIGHT] / whole,
    }
    features["crowded_b"] = np.maximum(own["size"] - own["spread"] - np.log(_CROWDED), 0)[b]
    return features | {f"{name}_{side}": own[name][rows] for name in own for side, rows in (("a", a), ("b", b))}


@compiled
def _nearest(asking: np.ndarray, keys: tuple, holders: tuple, near: np.ndarray) -> None:
    """Multiply rows of a sparse matrix by all the others, and keep in `near` the rows of the largest products."""
    (key_ends, terms, weights), (holder_ends, rows, held) = keys, holders
    products, touched = np.zeros(len(key_ends)), np.empty(len(key_ends), np.int64)
    for nth, row in enumerate(asking):
        n = 0
        for key in range(key_ends[row], key_ends[row + 1]):
            for at in range(holder_ends[terms[key]], holder_ends[terms[key] + 1]):
                touched[n] = rows[at]
                n += products[rows[at]] == 0
                products[rows[at]] += weights[key] * held[at] + 1e-12
        best = np.zeros(near.shape[1])
        for other in touched[:n]:
            place = len(best)
            while place and other != row and products[other] > best[place - 1]:
                place -= 1
                if place + 1 < len(best):
                    best[place + 1], near[nth, place + 1] = best[place], near[nth, place]
                best[place], near[nth, place] = products[other], other
            products[other] = 0


@compiled
def _overlap(
    terms: np.ndarray, values: np.ndarray, a: np.ndarray, b: np.ndarray, holding: np.ndarray, shared: np.ndarray
) -> None:
    """Sum over the terms that two groups share, names and words apart. `describe_pairs` names the sums."""
    for pair in range(len(a)):
        x, y = a[pair], b[pair]
        for part, (start, end) in enumerate(((0, NAMES), (NAMES, WIDTH))):
            i = j = start
            while i < end and j < end and terms[x, i] < TERMS and terms[y, j] < TERMS:
                term, theirs = terms[x, i], terms[y, j]
                if term == theirs:
                    product = values[x, i, WEIGHT] * values[y, j, WEIGHT]
                    held = values[x, i, HELD] + values[y, j, HELD]
                    shared[pair, part, 0] += product
                    shared[pair, part, 1] += values[x, i, PLAIN] * values[y, j, PLAIN]
                    shared[pair, part, 2] = max(shared[pair, part, 2], product)
                    shared[pair, part, 3] += values[x, i, WEIGHT] ** 2
                    shared[pair, part, 4] += values[y, j, WEIGHT] ** 2
                    shared[pair, part, 5] += product * holding[term]
                    shared[pair, part, 6] += product * np.log(max(holding[term] / held, 1))
                i += term <= theirs
                j += theirs <= term
