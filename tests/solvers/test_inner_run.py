from routelab.solvers import Run
from routelab.solvers.inner_run import inner_run, stage


def test_a_stage_has_its_share_of_the_time_from_when_it_begins():
    now = 0.0
    run = Run(1, 10.0, workers=3, clock=lambda: now)
    now = 4.0
    with stage(run, 2, 0.2) as inner:
        now = 5.0
        assert (inner.progress(), inner.remaining(), inner.workers) == (0.5, 1.0, 3)
        now = 6.0
        assert inner.out_of_time()
    assert not run.finished()


def test_a_stage_ends_when_the_user_stops_the_run():
    run = Run(1, 1000.0)
    with stage(run, 2, 0.5) as inner:
        run.stopped = True
        assert inner.finished()
        assert inner.out_of_time()


def test_a_stopped_stage_may_settle_and_its_subproblems_may_not():
    run = Run(1, 1000.0, wind_up=2.0)
    with stage(run, 2, 0.5) as middle, inner_run(middle, 3, rest=0.0) as inner:
        assert middle.seconds_to_settle() == 0
        run.stopped = True
        assert (middle.seconds_to_settle(), inner.seconds_to_settle()) == (2.0, 0)


def test_a_subproblem_is_over_at_once_if_the_run_has_no_iterations_left():
    with inner_run(Run(1, None, 100, iterations=100), 2, rest=0.0) as inner:
        assert inner.finished()
    assert Run(iteration_limit=0).finished()


def test_the_trace_counts_the_work_of_every_level_so_far():
    run = Run(1, None, 100, iterations=10)
    with stage(run, 2, 0.5) as middle:
        middle.iterations = 5
        with inner_run(middle, 3, rest=70.0) as inner:
            inner.iterations = 2
            inner.report(30.0)
            inner.iterations = 3
    assert [(point.iteration, point.cost) for point in run.trace] == [(17, 100.0)]
    assert run.iterations == 18
