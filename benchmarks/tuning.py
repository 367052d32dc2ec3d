"""`routelab tune` on half the core-seconds of random search: `python benchmarks/tuning.py RESULTS`.

Both search the space of tuning.toml, on its instances. Random search runs each of its draws on all
of them. The winners are then judged on the test instances, with seeds that neither search has used.
It takes about 10 core-minutes, and resumes.
"""

import sys
import tomllib
from pathlib import Path

import optuna

import routelab
from routelab.harness.registry.resolve import resolve
from routelab.harness.tuning.space import Space

FILE = Path(__file__).with_name("tuning.toml")
RESULTS = Path(sys.argv[1])
TUNING_SEEDS = (1, 2, 3)
TEST_SEEDS = range(101, 109)
DRAWS = 50
ONE_CORE = routelab.Cluster(1)

BEST_DRAW = """
select solver, sum(sum(seconds)) over () from runs where solver in {specs}
group by solver order by count(*) filter (status <> 'ok'), avg(ln(cost)) limit 1
"""
#: On one core, trials end in the order of their numbers.
BEST_TRIAL = """
select solver, count(*) over (), max(spent) over () from (
    select *, sum(seconds) over (order by trial) as spent from trials where state <> 'refused'
) where spent <= {seconds} order by state <> 'complete', above_best limit 1
"""

settings = tomllib.loads(FILE.read_text())
(entry,) = settings["solvers"]


def draws(seed):
    """Uniform on each scale. One that sisr refuses is drawn again, at no cost."""
    space = Space(entry["space"])
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
    specs = []
    while len(specs) < DRAWS:
        drawn = space.settings(study.ask(space.distributions).params)
        if float(drawn["cold"]) <= float(drawn["hot"]):
            specs.append(resolve("sisr", overrides=drawn).spec)
    return specs


def random_search(seed, count):
    folder = RESULTS / f"random-{seed}"
    specs = draws(seed)[:count]
    experiment = routelab.Experiment(
        instances=settings["instances"], solvers=specs, time=settings["time"]
    )
    routelab.run(experiment, folder, ONE_CORE)
    return routelab.query(BEST_DRAW.format(specs=specs), folder).fetchall()[0]


def tuning(seed, seconds):
    """The leader of the last trial that ended within these seconds."""
    folder = RESULTS / f"tune-{seed}"
    trials = DRAWS
    while routelab.tune(FILE, trials, folder, ONE_CORE, seed=seed).solvers[0].seconds < seconds:
        trials += DRAWS // 5
    return routelab.query(BEST_TRIAL.format(seconds=seconds), folder).fetchall()[0]


optuna.logging.set_verbosity(optuna.logging.WARNING)
controls = [random_search(seed, DRAWS) for seed in TUNING_SEEDS]
halved = [random_search(seed, DRAWS // 2) for seed in TUNING_SEEDS]
tuned = [tuning(seed, spent / 2) for seed, (_, spent) in zip(TUNING_SEEDS, controls, strict=True)]

judged = RESULTS / "test"
specs = [entry["spec"], "sisr", *(row[0] for row in controls + halved + tuned)]
test = routelab.Experiment(
    instances=settings["test"], solvers=specs, time=settings["time"], seeds=TEST_SEEDS
)
routelab.run(test, judged, ONE_CORE)
print(routelab.render(routelab.table("summary", judged)))
for k, seed in enumerate(TUNING_SEEDS):
    print(f"Seed {seed}")
    for count, (spec, spent) in ((DRAWS, controls[k]), (DRAWS // 2, halved[k])):
        print(f"Random search: {count} draws in {spent:.1f} s gave {spec}.")
    best, trials, spent = tuned[k]
    print(f"tune: {trials} trials in {spent:.1f} s gave {best}.")
    print(routelab.render(routelab.table("pairs", judged, solvers=[controls[k][0], best])))
