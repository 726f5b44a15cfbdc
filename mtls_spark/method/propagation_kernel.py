"""One iteration of affinity propagation, compiled: over all pairs, or over the pairs that can matter.

In Frey and Dueck (2007), with s the similarities and s(k,k) the preference of point k:

    responsibility   r(i,k) = s(i,k) - max over j != k of (a(i,j) + s(i,j))
    support          c(k)   = r(k,k) + sum over i != k of max(0, r(i,k))
    availability     a(i,k) = min(0, c(k) - max(0, r(i,k))),   a(k,k) = c(k) - r(k,k)

A sweep takes the last iteration's `support`, and does both updates while a row is in the processor's cache.
No float sum is reordered, so the result does not depend on the width of the vector unit.
"""

import numpy as np

from mtls_spark.text.compiled import compiled

ZERO = np.float32(0)
LOWEST = np.float32(-1e30)  # stands in for minus infinity, which damping could not recover from
TINY = np.float32(-1e-20)  # an availability that decays past this becomes 0, before it turns subnormal and slow


@compiled
def _argmax(values: np.ndarray) -> int:
    """Find the first largest float, in two loops over its bits: the compiler vectorizes only integer maxima."""
    bits = values.view(np.int32)
    top = np.int32(-(2**31))
    for k in range(len(bits)):
        top = max(top, np.int32(bits[k] ^ ((bits[k] >> 31) & 0x7FFFFFFF)))
    wanted = np.int32(top ^ ((top >> 31) & 0x7FFFFFFF))
    first = np.int32(len(bits))
    for k in range(len(bits)):
        first = min(first, np.int32(k) if bits[k] == wanted else np.int32(2**31 - 1))
    return int(first)


@compiled
def dense_sweep(
    similarity: np.ndarray,
    responsibility: np.ndarray,
    availability: np.ndarray,
    offers: np.ndarray,
    support: np.ndarray,
    new_support: np.ndarray,
    own: np.ndarray,
    keep: np.float32,
) -> None:
    """Update every pair. `own` receives a(k,k) and r(k,k); `offers` is room for one row."""
    take = np.float32(1) - keep
    n = len(similarity)
    for i in range(n):
        s, r, a = similarity[i], responsibility[i], availability[i]
        own[0, i] = keep * own[0, i] + take * (support[i] - own[1, i])
        for k in range(n):
            value = keep * a[k] + take * min(ZERO, support[k] - max(ZERO, r[k]))
            a[k] = value if value < TINY else ZERO
            offers[k] = value + s[k]
        offers[i] = own[0, i] + s[i]
        best = _argmax(offers)
        first = offers[best]
        offers[best] = LOWEST
        second = offers[_argmax(offers)]
        own[1, i] = keep * own[1, i] + take * (s[i] - (second if best == i else first))

        # The diagonal and the best offer are the two exceptions, and would keep this loop from being vectorized.
        at_best, sum_at_best, sum_at_self = r[best], new_support[best], new_support[i]
        for k in range(n):
            r[k] = keep * r[k] + take * (s[k] - first)
            new_support[k] += max(ZERO, r[k])
        r[best] = keep * at_best + take * (s[best] - second)
        new_support[best] = sum_at_best + max(ZERO, r[best])
        new_support[i] = sum_at_self + own[1, i]


@compiled
def sparse_sweep(
    rest: np.ndarray,
    nearest: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    s: np.ndarray,
    r: np.ndarray,
    a: np.ndarray,
    shared: np.ndarray,
    preference: np.ndarray,
    offers: np.ndarray,
    support: np.ndarray,
    new_support: np.ndarray,
    own: np.ndarray,
    keep: np.float32,
) -> None:
    """Do what `dense_sweep` does, with messages only for the pairs (`starts`, `columns`) where s(i,k) >= s(i,i).

    Any other k never makes row i its best offer, so r(i,k) stays negative, adds no support, and leaves a(i,k) the same
    for all such i: that is `shared`. Those pairs (`rest`, whose row maxima are at `nearest`) matter only as the
    runner-up of a point that prefers itself.
    """
    take = np.float32(1) - keep
    n = len(preference)
    for k in range(n):
        value = keep * shared[k] + take * min(ZERO, support[k])
        shared[k] = value if value < TINY else ZERO
    for i in range(n):
        own[0, i] = keep * own[0, i] + take * (support[i] - own[1, i])
        best, first, second = -1, own[0, i] + preference[i], LOWEST
        for pair in range(starts[i], starts[i + 1]):
            value = keep * a[pair] + take * min(ZERO, support[columns[pair]] - max(ZERO, r[pair]))
            a[pair] = value if value < TINY else ZERO
            offer = value + s[pair]
            if offer > first:
                best, first, second = pair, offer, first
            elif offer > second:
                second = offer
        row = rest[i]
        if row[nearest[i]] > second:
            if shared[nearest[i]] == ZERO:
                second = row[nearest[i]]
            else:
                for k in range(n):
                    offers[k] = shared[k] + row[k]
                second = max(second, offers[_argmax(offers)])
        own[1, i] = keep * own[1, i] + take * (preference[i] - (second if best < 0 else first))
        new_support[i] += own[1, i]
        for pair in range(starts[i], starts[i + 1]):
            r[pair] = keep * r[pair] + take * (s[pair] - (second if pair == best else first))
            new_support[columns[pair]] += max(ZERO, r[pair])
