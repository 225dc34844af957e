"""The combat score's figures as an unconstrained parameter vector, and vectorized scoring."""

import numpy as np
from scipy.special import expit, logit

from sfopt.games.knight_hawks.scores.rating import CombatRating

# The starting point of the fit, and the center of its regularization.
PRIOR_FIGURES = {
    "attack_power": 0.5,
    "toughness_power": 0.5,
    "size_power": 0.05,
    "range_weights": (0.25, 0.15, 0.15, 0.45),
    "cannon": 1.3,
    "forward_rocket": 0.5,
    "turret_rocket": 0.6,
    "defensive_rocket": 0.8,
    "seeker": 0.1,
    "mine": 0.05,
    "volley_weights": (1.0, 0.3),
    "larger_hull": 0.15,
    "icms_met": 3.0,
    "system_hit": 3.0,
    "system_hit_dice": 0.4,
    "engine_hit": 2.0,
    "fire": 3.0,
    "targets": {"RH": 0.4, "ECM": 0.3, "ES": 0.1, "PS": 0.1, "SS": 0.05, "MS": 0.05},
    "staying_power": 2.0,
    "armor": 1.0,
    "icm_weights": (0.25, 0.15),
    "dodged": 0.8,
    "mask_charge": 0.08,
    "threats": {"LC": 1.0, "LB": 1.0, "PB": 0.3, "EB": 0.3, "DC": 0.3, "AR": 0.2, "T": 0.1},
    "adf": (0.94, 0.97, 1.0, 1.07, 1.12, 1.15, 1.17, 1.18),
    "mr": (0.8, 0.92, 1.0, 1.04, 1.06, 1.07, 1.08),
}
DECREASING_FIGURES = ("volley_weights", "icm_weights")
INCREASING_FIGURES = ("adf", "mr")
NORMALIZED_FIGURES = ("range_weights", "targets", "threats")


def encode_figure(name, figure):
    """Map `figure` to unconstrained parameters. This is the inverse of `decode_figure`."""
    values = np.array(list(figure.values()) if isinstance(figure, dict) else figure, ndmin=1)
    if name == "dodged":
        return logit(values)
    if name in DECREASING_FIGURES:
        return np.log(-np.diff(values, append=0))
    if name in INCREASING_FIGURES:
        return np.log(np.diff(np.log(values)))
    return np.log(values)


def decode_figure(name, parameters):
    """Map `parameters` to a valid value of the figure `name`."""
    values = expit(parameters) if name == "dodged" else np.exp(parameters)
    if name in DECREASING_FIGURES:
        values = np.cumsum(values[::-1])[::-1]
    if name == "volley_weights":
        values = values / values[0]
    if name in INCREASING_FIGURES:
        logarithms = np.cumsum([0, *values])
        values = np.exp(logarithms - logarithms[2])
    if name in NORMALIZED_FIGURES:
        values = values / values.sum()
    values = values.tolist()
    prior = PRIOR_FIGURES[name]
    if isinstance(prior, dict):
        return dict(zip(prior, values, strict=True))
    return tuple(values) if isinstance(prior, tuple) else values[0]


PRIOR_SEGMENTS = [encode_figure(name, figure) for name, figure in PRIOR_FIGURES.items()]
# The last two are the logarithms of the logistic slopes for duels and for fleets.
PRIOR_PARAMETERS = np.concatenate([*PRIOR_SEGMENTS, np.log([8, 8])])


def decode_figures(rulebook, parameters):
    """Return the rating figures of `rulebook`, with the fitted ones taken from `parameters`."""
    segments = np.split(parameters, np.cumsum([len(segment) for segment in PRIOR_SEGMENTS]))
    figures = {
        name: decode_figure(name, segment)
        for name, segment in zip(PRIOR_FIGURES, segments, strict=False)
    }
    return rulebook.catalog.rating.replace(**figures)


class UnroundedRating(CombatRating):
    """A rating that keeps floats, so that finite differences of the figures are nonzero."""

    round_figure = staticmethod(lambda figure, denominator=0: figure)


def build_step_weights(one_count):
    """Return tier weights that are 1 for the first `one_count` tiers and 0 for the rest."""
    return (1,) * one_count + (0,) * 9


class BatchScorer:
    """Scores many ships at once, from precomputed terms that are linear in the figures."""

    def __init__(self, rulebook, ships):
        self.catalog = rulebook.catalog
        figures = rulebook.engagement.rating.figures
        self._compute_attack_terms(figures, ships)
        self._compute_toughness_terms(figures, ships)
        self.hulls = np.array([ship.hull for ship in ships])
        indices_by_defenses = {}
        self.defense_set_indices = [
            indices_by_defenses.setdefault(frozenset(ship.defenses), len(indices_by_defenses))
            for ship in ships
        ]
        self.defense_sets = [
            tuple(sorted(defenses, key=lambda defense: defense.code))
            for defenses in indices_by_defenses
        ]
        self.handling_indices = {
            name: np.array([getattr(ship, name) - 1 for ship in ships])
            for name in INCREASING_FIGURES
        }

    def _build_rating(self, figures, **changes):
        return UnroundedRating(self.catalog, figures.replace(**changes))

    def _compute_attack_terms(self, figures, ships):
        """Build ship-by-shot count matrices for beams, and for rounds up to each volley tier."""
        ratings = [
            self._build_rating(
                figures, larger_hull=0, volley_weights=build_step_weights(tier_count)
            )
            for tier_count in range(len(figures.volleys) + 1)
        ]
        weights_by_rating = [
            [rating.compute_shot_weights(ship, None) for ship in ships] for rating in ratings
        ]
        self.shots = list(
            dict.fromkeys(shot for weights in weights_by_rating[0] for shot in weights)
        )
        self.beam_counts, *total_counts = (
            np.array([[float(weights.get(shot, 0)) for shot in self.shots] for weights in rows])
            for rows in weights_by_rating
        )
        self.round_counts = [counts - self.beam_counts for counts in total_counts]

    def _compute_toughness_terms(self, figures, ships):
        """Compute each ship's base toughness, and its increase for one unit of each figure."""
        zero_figures = figures.replace(
            staying_power=0, armor=0, mask_charge=0, icm_weights=build_step_weights(0), dodged=0
        )
        unit_changes = [{}, {"staying_power": 1}, {"armor": 1}, {"mask_charge": 1}]
        unit_changes += [
            {"icm_weights": build_step_weights(tier_count), "dodged": dodged}
            for dodged in (0, 1)
            for tier_count in range(1, len(figures.icms) + 1)
        ]
        ratings = [self._build_rating(zero_figures, **changes) for changes in unit_changes]
        totals = np.array(
            [
                [float(sum(rating.compute_toughness_terms(ship).values())) for ship in ships]
                for rating in ratings
            ]
        )
        self.base_toughness = totals[0]
        self.unit_toughness = totals[1:] - totals[0]

    def compute_scores(self, figures):
        """Return the combat score of each ship under `figures`, without the scale factor."""
        rating = self._build_rating(figures)
        shot_values = np.array([rating.compute_shot_value(shot, None) for shot in self.shots])
        round_attack = sum(
            counts @ shot_values * tier.weight
            for counts, tier in zip(self.round_counts, rating.list_volley_tiers(1), strict=True)
        )
        round_weights = rating.compute_round_weight(self.hulls)
        attack = self.beam_counts @ shot_values + round_attack * round_weights

        icm_steps = -np.diff(figures.icm_weights, append=0)
        weights = [figures.staying_power, figures.armor, figures.mask_charge]
        weights += [*icm_steps * (1 - figures.dodged), *icm_steps * figures.dodged]
        toughness = self.base_toughness + weights @ self.unit_toughness
        protections = [rating.compute_protection(defenses).amount for defenses in self.defense_sets]
        protection = np.array(protections)[self.defense_set_indices]

        scores = attack**figures.attack_power * (toughness * protection) ** figures.toughness_power
        scores *= self.hulls**figures.size_power
        for name, indices in self.handling_indices.items():
            scores *= np.take(getattr(figures, name), indices, mode="clip")
        return scores
