"""One person's calibration: cluster the poses, name the clusters, and refine by EM."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from foa_pgm.networks.layers import Values

from .clusters import find_clusters
from .mixture import PLACES, Fit, Looks, Mixture, Targets
from .namings import best_namings

_HELD_ROUNDS, _ROUNDS = 2, 8  # Of EM. In the first, frames stay with their cluster's name.
_INDEPENDENT_EVERY = 0.7  # Seconds.
_MOST_OBSERVATIONS = 120  # More would let small faults in the modes' shapes outweigh the priors.
_LABEL_WORTH = 1.5  # Observations in a labelled second, besides.
_LEAST_PLACE = 0.05  # The share of time from which an unfocused cluster gets a mode of its own.


class Calibration(NamedTuple):
    fits: Fit  # For the two likeliest namings, along a first axis.
    chances: Array  # (2,)
    clarity: Array  # (): the mean chance of each frame's likeliest target, given the first fit.


class Reading(NamedTuple):
    """What a calibration makes of N frames, with time first."""

    evidence: Values  # (N, 2, C): for each fit, log-likelihoods of which the best is 0
    prior: Values  # (N, 2, C)
    distance: Values  # (N, 2, C): of the head and the gaze from each mode of the first fit


def calibrate(looks: Looks, targets: Targets, seconds: Values, labelled: Values) -> Calibration:
    """From a sample of frames. Each stands for some `seconds`, of which some may be `labelled`."""
    is_seen = looks.seen.max((0, 1))
    weight, sure = (
        own / (1 + own.sum() / _MOST_OBSERVATIONS)
        for own in (is_seen * seconds / _INDEPENDENT_EVERY, is_seen * labelled * _LABEL_WORTH)
    )
    mixture = Mixture(looks, targets, weight + sure)
    main = mixture.main
    counted = mixture.weight * looks.seen[main, 0]
    clusters = find_clusters(looks.angles[main], counted, mixture.scale[main])
    claim = clusters.claim * looks.seen[main, 0]
    share = claim @ counted / counted.sum().clip(1e-6)

    def refined(names: Array) -> Fit:
        unfocused = share * (names @ targets.unfocused)
        size, largest = lax.top_k(unfocused, PLACES)
        places = jnp.eye(len(share))[largest] * (size > _LEAST_PLACE)[:, None]
        held = jnp.vstack([names.T * (1 - places.sum(0)), places]) @ claim * mixture.allowed

        def one_round(fit: Fit, number: Array) -> tuple[Fit, None]:
            is_held = number < _HELD_ROUNDS
            return mixture.improved(fit, jnp.where(is_held, held, mixture.posterior(fit))), None

        return lax.scan(one_round, mixture.start(size > _LEAST_PLACE), jnp.arange(_ROUNDS))[0]

    namings, chances = best_namings(mixture, clusters, sure)
    fits = jax.vmap(refined)(namings)
    likeliest = mixture.posterior(jax.tree.map(lambda both: both[0], fits))
    return Calibration(fits, chances, mixture.mean((mixture.owner.T @ likeliest).max(0)))


def read(calibration: Calibration, looks: Looks, targets: Targets) -> Reading:
    mixture = Mixture(looks, targets, np.ones(1))

    def of_fit(fit: Fit) -> tuple[Array, Array, Array]:
        distances = mixture.distances(fit)
        density = mixture.log_density(fit, distances)
        within = mixture.owner.T * (fit.share + 1e-9)  # Each mode's part in its candidate.
        likelihood = within @ jnp.exp(density - density.max(0)) / within.sum(1)[:, None]
        evidence = jnp.log(likelihood + 1e-12)
        best = evidence.max(0, where=looks.allowed > 0, initial=-30)
        return (evidence - best).clip(max=0), mixture.owner.T @ mixture.prior(fit), distances

    evidence, prior, distances = jax.vmap(of_fit)(calibration.fits)
    parts = evidence, prior, jnp.sqrt(distances[0, :-PLACES]).swapaxes(0, 1)
    return Reading(*(jnp.moveaxis(part, -1, 0) for part in parts))
