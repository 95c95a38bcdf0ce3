"""The statistical constants, each with its reason. Sizes are differences of logarithms."""

import math

MAD_TO_DEVIATION = 1.4826  # a normal distribution's standard deviation, in median absolute deviations

# From repetitions to a value
LONE_PROCESS_REACH = math.log(1.5)  # a lone process further from the rest than this was disturbed
FEWEST_TO_SINGLE_ONE_OUT = 4  # processes: of three, the two that agree may be the disturbed ones
STEEPEST_HOST_SLOPE = 2.0  # no call follows the host more steeply, so more would fit noise

# Noise, where too little was measured to tell
RUN_NOISE = 0.03  # between shared machines, after the controls
PROCESS_NOISE = 0.04  # between processes on one of them

# The prior for how a value follows each control. Four host controls add up to a call that is mostly host.
HOST_SLOPE = 0.2
SLOPE_SPREAD = 0.25  # wide enough for a value that follows one control in full, once runs show it
LEARNED_SLOPE_ERROR = 0.1  # what remains of that after a baseline's runs
BLIND_SLOPE, BLIND_SLOPE_ERROR = 0.5, 1 / 3  # on their mean: from waiting on the device (0) to the host (1)

# Prediction limits
SLOPE_SIGMAS = 3.0  # a slope's error is the same in every run, so it needs less allowance than noise
UNSEEN_SLOPE = 0.7  # beyond the controls' range, a learned slope may be off by this much
STRANGE_GAP = 0.15  # a host this far beyond that range may be of another kind,
STRANGE_SLOPE = 1.5  # on which any value may follow it this steeply
ERROR_WEIGHT = 1.5  # a value whose processes disagree also differs more between runs
MISFIT_SHARE = 0.02  # and so does one that the controls move far
ERROR_TRUST = 0.7  # a run's own error comes from a few processes, so it sets only part of its weight
UNUSUAL_SCATTER = 2.0  # times the usual variance among repetitions: one run's estimate of it is that rough
SCATTER_SHARE = 0.18  # of unusual scatter among repetitions, this much reaches the value
UNSEEN_CONTROL_RATIO = 1.05  # a control further than this outside their range is more than its own noise
FEWEST_WITNESSES = 5  # other benchmarks, to show that a host is as fast as its controls say
CONFIRMING_SHARE = 2 / 3  # of its limit: a second look at a few rows needs less proof than a wide search

# Variances that steady one another
PRIOR_DOF = (4.0, 9.0)  # a prior's weight, from series that are unlike to series that are alike
SHARED_VARIANCE = 1 / 3  # no series is trusted to be quieter than this share of the typical one
TAIL_DOF = 7  # timings keep tails as heavy as this Student's t, however many runs there are
FEWEST_FOR_A_PRIOR = 6  # series: the median of fewer variances is no steadier than one of them

# Pools of related values
POOLED_SHARE = 0.2  # of the false-alarm rate; single rows have the rest
POOL_CAUTION_DOF = 2.0  # the weight of the belief that members share all their noise
MEMBER_SIGMAS = 2.5  # a member must stand out this far itself, or an unchanged one is dragged along

# Runs that a baseline must not learn from
OUTLIER_SHARE = 0.25  # of its values outside their limits
FEWEST_FOR_AN_OUTLIER = 3  # runs: of two that differ, either may be the outlier
OUTLIER_LIMITS = 2.0  # a milder outlier stays, and teaches its series a heavy tail
OUTLIER_SHIFT, OUTLIER_SPREADS = math.log(1.5), 4.0  # far off as a whole, and against the other runs' spread

# What no scatter of a run's own, and no lone control, can excuse
CLEARLY_BEYOND = math.log(1.25)  # past its limit: unchanged recorded runs never had most processes this far
GROSSLY_BEYOND = math.log(2)  # nor two of them this far
SURE_SIGMAS = 3.0  # stands in for the limit where two runs are compared
LONE_CONTROL_SHARE = 0.25  # a control moved alone if no other moved this share as far
EXCUSABLE_SHARE = 0.5  # of the rows: on another host some do follow one control, but never most
STILL_CONTROL = 0.04  # a control that moved less did not move: its own noise on one machine

NEARLY_DOUBLE = math.log(1.9)  # however noisy a benchmark is, a run that is this much worse is no pass

# Counts, and other steady metrics
LARGEST_FLICKER = 0.2
"""Twice the most by which a count of instructions differed between two unchanged runs on H200s."""
MOST_FLICKERS, FLICKERING_SHARE = 5, 0.1
"""Chance raises no more counts at once than the larger of these. On H200s it raised up to 2% of them."""
RECOUNTS = 2
"""How often `ab` counts a benchmark again while its counts differ by less than that."""

ALLOCATOR_NOISE = 0.25  # of the allocator's instructions: malloc's differed by 21% between processes
NEGLIGIBLE_SHARE = 0.01  # of an operation's time: work that cannot cost this much is no regression
COLLAPSE = math.log(10)  # a count that falls this far while the time stays has probably stopped counting
ODD_TOLERANCES = 3  # a value this many tolerances from the median is odd: noise only if it recurs
FLEET_STEADINESS = 12  # divides a tolerance into the least spread between machines that is believed
COUNT_SCATTERS = 2.0  # a count whose repetitions disagree may differ between runs by this many times as much

# Intervals
CONFIDENCE = 0.95
AS_GOOD_AS_NORMAL = 200  # degrees of freedom, from which Student's interval is within 1% of the normal one
TRIMMED_SHARE = 0.2  # at each end: enough for an occasional second mode
FEWEST_TO_TRIM = 10  # below this, trimming costs more degrees of freedom than it is worth
FEWEST_PAIRS = 12  # before a series may stop early
NO_SPREAD = 0.1  # of the wanted margin: luck hardly gives so little, so a series may stop at its fourth pair
FEWEST_IN_EACH_ORDER = 3  # pairs, to allow for who started first: with two, a second mode would pass for that
STOPPING_ALLOWANCE = 1.1  # repays the coverage lost by stopping on a spread that is low by luck

# Taking turns
TURNS_TO_START = 2.5  # times its start-up: a generation that takes turns for longer gains less than another
SHARE_OF_START = 1 / 8  # the same for one benchmark

# Bisection
WRONG_TURN = 0.01  # the chance that noise makes a good build look bad, which no later step would undo
CONFIRMATION = 0.05  # the same chance in the last comparison, which the search has already made likely
SHARP_ENOUGH = 0.2  # of the smallest slowdown: halving need only tell it from none

# Steps and drift
MIN_RUNS = 3  # a level must hold for this long; anything shorter is an outlier or two
MIN_RAMP = 12  # over fewer runs a ramp cannot be told from a step
NOISE_FLOOR = 0.001  # values that never vary, as from a coarse clock, are still not known better
OUTLIER_SIGMAS = 3.0  # from its neighbours, at which a run begins to lose its weight
OUTLIER_FALLOFF = 4  # its weight falls with this power of its distance, so that its squared error shrinks too
FURTHEST_REACH = 16  # runs either way, for the median of those neighbours: a longer one hides short levels
OUTVOTED_CHANCE = 0.05  # that outlying runs carry such a median anywhere: the usual false-alarm rate
MOST_CORRELATION = 0.8  # between neighbouring runs: more is a change not yet fitted, and would hide it
LEAST_DOF = 0.6  # Wallace's bound on Student's t needs more than a half
STRAY_SHARE = 2 / 3  # of a step: single runs that stray this far show how easily a few could mimic it
RECENT_RUNS = 30  # enough to show a series' noise, and few enough to hold few changes
FITTED_SHARE = 1 / 3  # of the tolerance: changes this small are fitted, since they can add up to a drift
PLAUSIBLE_SCORE = 10.0  # a step may be at any run whose squared z score is within this of the best
RAMP_SHARE = 0.2  # of the false-alarm rate; steps are commoner, and have the rest
CONFIRMATION_RATE = 0.05  # of wrongly adding a series to a step that others have proven
MEMBER_SIGN = 0.1  # the p-value asked of a series where its group is known to have stepped
SUSPECT_CHANCE = 0.01  # a sign of a step at a new driver is shown from here, though not yet proof
SUSPECT_RUNS = 10  # and for this many runs, after which a real one would have been proven
HOST_KIND_SPREAD = 2.0  # of the level on another kind of host: so wide that the runs alone decide it
RETIRED_AFTER = 14  # runs without a benchmark: two weeks of nights in which its absence withholds a pass

# Jumps that are plain to see, though too few runs show them to prove a step
PLAIN_JUMP = math.log(1.25)  # the least, in a time
JUMP_SIGMAS = 10.0  # of the calmest differences between runs, which understate the noise
LONE_GAIN = math.log(1.6)  # one run sets a new level if it is this much better: else a doubling would pass
RUNS_BEFORE_A_JUMP = 10  # enough to show their level
LEARNED_STEP_RATE = 0.01  # of baselines of unchanged code, this share may find a step in their runs

# One machine against its kind
FITNESS_DEVIATIONS = 3  # median absolute ones, which a few sick machines in the baseline do not widen
WIDEST_FITNESS_LIMIT = 0.8  # as a fraction: however a kind's machines differ, a link at half its width fails

# Fleets
FLEET_SPREAD = 0.07  # divided by their number, the least spread between machines that is believed
PAIRED_NOISE = 0.05  # between two runs on one machine, until more pairs say otherwise
OUTLIER_TAIL_DOFS = (5, 12)  # one slow value is held to the heavier tail, and two to the lighter
FAST_SHARES = (1 / 3, 1 / 10)  # a fast group this large is no lucky few; the second, at twice as fast
EVIDENCE_SIGMAS = 3.0  # once a machine is an outlier, values this far out are shown as well
UPGRADE_SIGN = 0.15  # the p-value under which a large, unproven slowdown withholds a pass
