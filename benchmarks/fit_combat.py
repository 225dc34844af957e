"""Fits the combat score to battles, and writes its figures to models/knight-hawks/rating.toml.

    python benchmarks/fit_combat.py

An optimizer exploits a score's errors. So each round optimizes by the current score, simulates
those designs, adds the results to the data, and fits again. A side's win rate is modeled as a
logistic function of the logarithm of the strength ratio, with a further penalty for each lopsided
duel that the score mispredicts.

That ranks ships well, but the optimum itself may still lose. So tournaments are then run at many
budgets, and later rounds also penalize figures whose optimum does badly against each mix.
"""

import re
from itertools import combinations, pairwise
from pathlib import Path
from random import Random

import numpy as np
import tomli_w
from fit_parameters import PRIOR_FIGURES, PRIOR_PARAMETERS, BatchScorer, decode_figures
from mix_trials import MixTrial
from pairings import (
    ROLES,
    compute_accuracy,
    generate_fleet_pairs,
    generate_strong_designs,
    sample_budget,
    simulate_pairings,
)
from scipy.optimize import least_squares
from scipy.sparse import csr_array
from scipy.special import expit, softmax

import sfopt
from sfopt.games.knight_hawks.scores.rating import CombatRating

RATING_PATH = Path(__file__).parent.parent / "models" / "knight-hawks" / "rating.toml"
SEED = 1
PAIRING_ROUND_COUNT = 6
TRIAL_ROUND_COUNT = 16
TRIAL_COUNT = 24
BUDGET_COUNT = 12
MIN_BUDGET = 0.8e6
MAX_BUDGET = 14e6
DESIGNS_PER_BUDGET = 16
FLEET_PAIR_COUNT = 60
DUEL_BATTLE_COUNT = 100
FLEET_BATTLE_COUNT = 10
MAX_EVALUATION_COUNT = 40
# The slope of the sigmoid that approximates a mispredicted duel, and the weight of that residual.
PREDICTION_SHARPNESS = 30
MISPREDICTION_WEIGHT = 4
# The slope of the softmax that approximates selecting the optimum, and the weight of its shortfall.
SELECTION_SHARPNESS = 120
SHORTFALL_WEIGHT = 260
# Duels cannot distinguish larger exponents from a steeper slope, so exponents get a stronger prior.
PRIOR_WEIGHT = 3
EXPONENT_PRIOR_WEIGHT = 10
# The scale keeps the frigate at the score that it had in release 0.1.0.
FRIGATE_SCORE = 29


def compute_shortfall(win_rates):
    return np.maximum(0, 0.5 - win_rates)


def fit_parameters(rulebook, duels, fleet_pairings, trials, initial_parameters):
    """Return the least-squares parameters for `duels`, `fleet_pairings` and `trials`."""
    pairings = duels + fleet_pairings
    trial_ships = [[design.side[0] for design in trial.win_rates] for trial in trials]
    groups = [*(pairing.first + pairing.second for pairing in pairings), *trial_ships]
    ships_by_id = {id(ship): ship for group in groups for ship in group}
    indices_by_id = {ship_id: index for index, ship_id in enumerate(ships_by_id)}
    scorer = BatchScorer(rulebook, [ship.combatant for ship in ships_by_id.values()])

    def build_incidence_matrix(sides):
        cells = [(row, indices_by_id[id(ship)]) for row, side in enumerate(sides) for ship in side]
        return csr_array((np.ones(len(cells)), np.transpose(cells)), (len(sides), len(ships_by_id)))

    first_sides = build_incidence_matrix([pairing.first for pairing in pairings])
    second_sides = build_incidence_matrix([pairing.second for pairing in pairings])
    win_rates = np.array([pairing.win_rate for pairing in pairings])
    lopsided_indices = np.flatnonzero([duel.is_lopsided for duel in duels])
    winner_signs = np.sign(win_rates[lopsided_indices] - 0.5)
    prior_weights = np.full(len(PRIOR_PARAMETERS), PRIOR_WEIGHT)
    prior_weights[:2] = EXPONENT_PRIOR_WEIGHT
    trial_indices = [[indices_by_id[id(ship)] for ship in ships] for ships in trial_ships]
    trial_shortfalls = [
        compute_shortfall(np.array([*trial.win_rates.values()])) for trial in trials
    ]

    def compute_residuals(parameters):
        figures = decode_figures(rulebook, parameters)
        scores = scorer.compute_scores(figures) + 1e-9
        log_ratios = np.log((first_sides @ scores) / (second_sides @ scores))
        slopes = np.repeat(np.exp(parameters[-2:]), [len(duels), len(fleet_pairings)])
        win_rate_errors = expit(slopes * log_ratios) - win_rates
        # Larger exponents spread the scores, which must not count as a sharper prediction.
        spread = figures.attack_power + figures.toughness_power
        mispredictions = MISPREDICTION_WEIGHT * expit(
            -PREDICTION_SHARPNESS / spread * log_ratios[lopsided_indices] * winner_signs
        )
        expected_shortfalls = []
        for indices, shortfalls in zip(trial_indices, trial_shortfalls, strict=True):
            probabilities = softmax(SELECTION_SHARPNESS / spread * np.log(scores[indices]))
            expected_shortfalls.append(SHORTFALL_WEIGHT * probabilities @ shortfalls)
        prior_errors = prior_weights * (parameters - PRIOR_PARAMETERS)
        return np.concatenate([win_rate_errors, mispredictions, expected_shortfalls, prior_errors])

    return least_squares(
        compute_residuals, initial_parameters, ftol=1e-4, max_nfev=MAX_EVALUATION_COUNT
    ).x


def iter_budgets(rng, budget_count):
    """Yield one random budget from each of `budget_count` geometric intervals."""
    for low, high in pairwise(np.geomspace(MIN_BUDGET, MAX_BUDGET, budget_count + 1)):
        yield sample_budget(rng, low, high)


def generate_duels(rulebook, rng, seed):
    """Return simulated duels of strong designs, and those designs. Budgets alternate in role."""
    pairs = []
    designs = []
    for index, budget in enumerate(iter_budgets(rng, BUDGET_COUNT)):
        role = ROLES[(index + seed) % len(ROLES)]
        ships = generate_strong_designs(
            rulebook, budget, role, DESIGNS_PER_BUDGET, rng.randrange(10**9)
        )
        pairs += [((first,), (second,)) for first, second in combinations(ships, 2)]
        designs += ships
    return simulate_pairings(rulebook, pairs, DUEL_BATTLE_COUNT, seed), designs


def generate_trials(rulebook, rng):
    """Return `TRIAL_COUNT` trials, which alternate in role."""
    return [
        MixTrial(rulebook, budget, ROLES[index % len(ROLES)], index)
        for index, budget in enumerate(iter_budgets(rng, TRIAL_COUNT))
    ]


def build_rating_table(rulebook, parameters):
    """Return the figures for `parameters` as a TOML table, rounded as they will be written."""
    figures = decode_figures(rulebook, parameters).replace(scale=1)
    (frigate,) = sfopt.load("frigate")
    frigate_score = CombatRating(rulebook.catalog, figures).compute_combat_score(frigate.combatant)
    values = {name: getattr(figures, name) for name in PRIOR_FIGURES}
    values["scale"] = FRIGATE_SCORE / float(frigate_score)
    return {name.replace("_", "-"): round_figure(value) for name, value in values.items()}


def apply_parameters(rulebook, parameters):
    """Return `rulebook` with the rating figures for `parameters`."""
    return rulebook.with_overrides(house_rules={"rating": build_rating_table(rulebook, parameters)})


def round_figure(figure):
    if isinstance(figure, dict):
        return {code: round_figure(share) for code, share in figure.items()}
    if isinstance(figure, tuple):
        return [round_figure(value) for value in figure]
    return round(figure, 3)


def write_rating_table(table):
    """Replace the line of each key of `table` in `RATING_PATH`, preserving the comments."""
    text = RATING_PATH.read_text()
    for key, figure in table.items():
        if isinstance(figure, dict):
            entries = ", ".join(tomli_w.dumps(figure).splitlines())
            figure = f"{{ {entries} }}"
        text = re.sub(rf"(?m)^{key} = .*$", f"{key} = {figure}", text)
    RATING_PATH.write_text(text)


def fit_to_pairings(base_rulebook, rng):
    """Return the fitted parameters, and the duels and fleet pairings that they were fitted to."""
    parameters = PRIOR_PARAMETERS
    duels = []
    fleet_pairings = []
    for round_index in range(PAIRING_ROUND_COUNT):
        rulebook = apply_parameters(base_rulebook, parameters)
        new_duels, designs = generate_duels(rulebook, rng, round_index)
        pairs = generate_fleet_pairs(designs, FLEET_PAIR_COUNT, rng)
        new_fleet_pairings = simulate_pairings(rulebook, pairs, FLEET_BATTLE_COUNT, round_index)
        duel_accuracy, duel_count = compute_accuracy(rulebook, new_duels)
        fleet_accuracy, fleet_count = compute_accuracy(rulebook, new_fleet_pairings)
        print(
            f"Round {round_index + 1}, accuracy before fitting: {duel_accuracy:.0%} of"
            f" {duel_count} duels and {fleet_accuracy:.0%} of {fleet_count} fleet pairings",
            flush=True,
        )
        duels += new_duels
        fleet_pairings += new_fleet_pairings
        parameters = fit_parameters(rulebook, duels, fleet_pairings, [], parameters)
    return parameters, duels, fleet_pairings


def fit_to_trials(base_rulebook, rng, trials, parameters, duels, fleet_pairings):
    """Return the parameters of the round whose optima did best in `trials`.

    That need not be the last round, because a fit may rank an unevaluated design first.
    """
    results = []
    for round_index in range(PAIRING_ROUND_COUNT, PAIRING_ROUND_COUNT + TRIAL_ROUND_COUNT):
        if results:
            parameters = fit_parameters(base_rulebook, duels, fleet_pairings, trials, parameters)
        rulebook = apply_parameters(base_rulebook, parameters)
        win_rates = np.array(
            [trial.evaluate_optimum(rulebook, rng.randrange(10**9)) for trial in trials]
        )
        print(
            f"Round {round_index + 1}, win rate of the optima against the mixes:"
            f" mean {win_rates.mean():.1%}, minimum {win_rates.min():.0%}",
            flush=True,
        )
        loss = np.square(compute_shortfall(win_rates)).sum()
        results.append((loss, parameters))
    return min(results, key=lambda result: result[0])[1]


def main():
    rng = Random(SEED)
    rulebook = sfopt.book_for(sfopt.Request())
    parameters, duels, fleet_pairings = fit_to_pairings(rulebook, rng)
    trials = generate_trials(apply_parameters(rulebook, parameters), rng)
    parameters = fit_to_trials(rulebook, rng, trials, parameters, duels, fleet_pairings)
    write_rating_table(build_rating_table(rulebook, parameters))


if __name__ == "__main__":
    main()
