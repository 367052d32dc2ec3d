import pytest

from routelab.solvers import Run
from routelab.solvers.auto import auto as module
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.generate import Recipe, generate


@pytest.mark.parametrize(
    ("customers", "route_length", "seconds", "size"),
    [
        (300, 10, 0.1, None),
        (300, 10, 0.6, 8),
        (300, 10, 7.2, 24),
        (300, 10, 720, 100),
        (400, 2, 9.6, None),
        (900, 10, 21.6, None),
    ],
)
def test_the_time_and_the_routes_decide_on_a_population_and_its_size(
    customers, route_length, seconds, size, monkeypatch
):
    def breed(breeder, *_):
        chosen.append(breeder.params.population)
        return breeder.seeding.start

    def anneal(instance, start, setting):
        chosen.append(None)
        return start

    chosen = []
    monkeypatch.setattr(module.Breeder, "breed", breed)
    monkeypatch.setattr(module, "anneal_and_refine", anneal)
    instance = generate(Recipe(customers, route_length=route_length, demands="1-100"))
    auto(instance, Run(1, seconds, clock=lambda: 0.0), AutoParams())
    assert chosen == [size]
