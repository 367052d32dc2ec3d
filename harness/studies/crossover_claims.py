"""What was measured of each of Guichard and Cappart's claims, in words.

A claim about crossovers is only answered from runs that made them.
"""

from routelab.harness.studies.measured import Entry, Measured

#: With fewer crossovers, a timed run mostly shows its initial population.
_FEWEST_CROSSOVERS = 100


def effort_to_optimum(measured: Measured, entry: Entry) -> str:
    row = measured.row("optimum", entry)
    assert row is not None
    if row["iterations"] == 0:
        return "not tested: most runs had that cost before their first crossover"
    text = f"{row['reached']} of {row['runs']} runs reach the {measured.reference()} cost"
    if row["iterations"] is not None:
        text += f", at a median of {row['iterations']:,.0f} iterations and {row['seconds']:g} s"
    return text


def gaps_at(measured: Measured, network: Entry, plain: Entry, iteration: int) -> str:
    ours = measured.row("effort", network, axis="iteration", at=iteration)
    theirs = measured.row("effort", plain, axis="iteration", at=iteration)
    if ours is None or theirs is None:
        return f"not tested: some runs ended before iteration {iteration:,}"
    return f"at iteration {iteration:,}: {_gaps(ours['mean_gap'], theirs['mean_gap'])}"


def at_equal_time(measured: Measured, network: Entry, plain: Entry) -> str:
    crossovers = measured.iterations(network) + measured.iterations(plain)
    short = sum(count < _FEWEST_CROSSOVERS for count in crossovers)
    if short:
        return (
            f"not tested: {short} of {len(crossovers)} runs made fewer than "
            f"{_FEWEST_CROSSOVERS} crossovers in their time"
        )
    pair = measured.pair(network, plain)
    if not measured.is_significant(pair):
        answer = "not shown"
    elif pair["solver"] == measured.names[plain]:
        answer = "yes"
    else:
        answer = "no, it wins"
    gaps = _gaps(measured.mean_gap(network), measured.mean_gap(plain))
    return f"{answer}: {gaps} (p = {pair['p_holm']:g} on {pair['instances']} instances)"


def _gaps(network: float, plain: float) -> str:
    return f"the network's gap is {network:.3f}%, that of hgs {plain:.3f}%"
