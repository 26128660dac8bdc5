"""The numbers that steer a search. Each was chosen on the tables of `benchmarks automl`."""

# The cost model
GROWTH_POWER = 1.15  # a fit's time grows as this power of its rows, since it also stops later
RECENT_FITS = 8  # an untried Candidate is taken to cost what so many like it did
STARTUP_SECONDS = 2.5  # for Python and the report, where a budget can spare them
CLOSING_SECONDS, CLOSING_SECONDS_EACH = 0.3, 1e-6  # the verdict and tables; each test prediction

# The scheduler
UNTRIED_SHARE = 0.6  # of the free time; a fit that takes longer could not be made again to save
NEWCOMER_WEIGHT = 0.25  # in an ensemble, which a Candidate is taken to get before it is known
GRACE_SHARE = 0.04  # of the budget, by which saving a better ensemble may overrun it
JOBS_A_WORKER = 4  # at most, in a round; the more workers, the more would wait for its slowest Job
A_TURN_BEHIND = 0.1  # of the leader's loss, for a model to wait twice as long for a turn
OVERRUN_DELAY = 4  # times longer, for each fit of a model that was cut off

# Successive halving
ROWS_A_SECOND, LEAST_ROWS, MOST_ROWS = 600, 4_000, 25_000  # of the first rung
USUAL_COLUMNS, USUAL_CLASSES = 30, 4  # with more of either, the first rung has fewer rows
FIRST_RUNG_SHARE, FIRST_RUNG_SECONDS = 0.25, 2  # of the free time; but at least so long
FOLLOWERS_SHARE = 0.25  # of the free time, for each Candidate but the leader on a middle rung
MOST_BEHIND = 0.5  # of the leader's loss; more rows will not make up for more

# The number of Splits
TELLING_TEST_ROWS = 500  # in a Split; with fewer, more Splits are worth more than more Candidates
ENOUGH_TEST_ROWS, AMPLE_TEST_ROWS = 2_000, 8_000  # over all Splits
FIRST_SPLIT_SHARE, TELLING_SPLIT_SHARE = 0.5, 0.85  # of the free time, for the first Split
SPLITS_SHARE, EXTRA_SPLITS_SHARE = 0.9, 0.6  # for further Splits; for those beyond enough rows
ALSO_RANS_SHARE = 0.25  # for those that a telling Split showed no use for

# Racing
LEAST_TO_HALVE = 12  # fewer Candidates lose only those that are clearly behind
FINALISTS = 2
CONFIDENCE = 0.975
PRIOR_SPLITS = 2  # how many Splits the usual variance counts for in each Candidate's
STAGE_SHARE = 0.5  # of the free time, for each stage but the last

# Sampling
BATCH = 4  # Candidates drawn at once; it must not depend on the number of cores
MOST_MISSED_BATCHES = 2  # in a row, for which there was no time
MOST_LEADERS = 3  # a sampled Candidate goes on only from among these
LEAST_SAMPLING_SECONDS = 1.5  # importing Optuna takes half of it
RANDOM_START = 8  # a model's trials before its own losses guide the next ones
ATTEMPTS = 10  # guided draws, and then ten times as many blind ones, to find a new Candidate
RANK_POWER = 1.5  # a model's share of the trials falls as this power of its rank

# Ablation
ABLATION_SHARE = 0.5  # of a budget, kept for prepare.without=each
