"""Evaluation of designs against a tournament's mix, with which the score's optimum should tie."""

from statistics import fmean

from pairings import find_best_design

import sfopt
from sfopt.api.battles import build_contest
from sfopt.trials.equilibrium import MatchRunner
from sfopt.trials.proposals import CandidateDesign, DesignProposer

BATTLE_COUNT = 600
PROPOSAL_COUNT = 3


class MixTrial:
    """The equilibrium mix for one budget and role, and the win rates of designs against it."""

    def __init__(self, rulebook, budget, role, seed):
        self.budget = budget
        self.role = role
        self.has_evaluated_styles = False
        spec, _ = find_best_design(rulebook, budget, role)
        request = spec.request.replace(house_rules=rulebook.figures.house_rules)
        result = sfopt.tournament(request, seed=seed)
        designs = [CandidateDesign(report) for report in result.ships]
        self.mix = {
            design: share for design, share in zip(designs, result.shares, strict=True) if share
        }
        self.runner = MatchRunner(build_contest(rulebook), seed, sfopt.Clock())
        self.designs_by_key = {}
        self.samples = {}
        self.evaluate_designs(designs)

    @property
    def win_rates(self):
        """The mean win rate of each evaluated design."""
        return {design: fmean(samples) for design, samples in self.samples.items()}

    def evaluate_designs(self, designs, repeated_designs=()):
        """Add a sample for each of `designs` that is new, and for each of `repeated_designs`."""
        pending = [
            design
            for design in designs
            if self.designs_by_key.setdefault(design.design_key, design) is design
        ]
        pending += [self.designs_by_key[design.design_key] for design in repeated_designs]
        pending = list(dict.fromkeys(pending))
        win_rates = self.runner.evaluate_against_mix(self.mix, pending, BATTLE_COUNT)
        for design, win_rate in zip(pending, win_rates, strict=True):
            self.samples.setdefault(design, []).append(win_rate)

    def evaluate_optimum(self, rulebook, seed):
        """Evaluate the optimum by the score of `rulebook` and some variants; return its win rate.

        The optimum is sampled again on every call, in case the fit selected it for sampling noise.
        """
        spec, best = find_best_design(rulebook, self.budget, self.role)
        proposer = DesignProposer(spec, seed, sfopt.Clock())
        proposer.hull_sizes = list(spec.hulls)
        styles = [] if self.has_evaluated_styles else proposer.propose_style_designs()
        self.has_evaluated_styles = True
        enemies = [design.side[0] for design in self.mix]
        variants = proposer.propose_variants(PROPOSAL_COUNT, [best, *self.mix], enemies)
        self.evaluate_designs([best, *styles, *variants], repeated_designs=[best])
        return self.samples[self.designs_by_key[best.design_key]][-1]
