"""A small neural policy: `python policy.py` trains it by REINFORCE, and `solve` decodes a batch.

At each step it scores every node from a few features of the move there, and takes one.
"""

from pathlib import Path

import torch

CUSTOMERS = 20
CAPACITY = 30
STEPS = 500
INSTANCES_A_STEP = 32
SAMPLES = 8  # of each instance; their mean cost is the baseline
FEATURES = 8
WIDTH = 32

torch.manual_seed(1)
network = torch.nn.Sequential(
    torch.nn.Linear(FEATURES, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, 1)
)


def warm_up(checkpoint):
    """routelab calls this off the clock, with the parameters of the spec."""
    network.load_state_dict(torch.load(Path(__file__).parent / checkpoint))


def solve(batch, checkpoint):
    """One flat tour for each instance of the batch."""
    points = torch.tensor(batch.coordinates, dtype=torch.float32)
    with torch.no_grad():
        return decode(points, torch.tensor(batch.demands), torch.tensor(batch.capacity))[0]


def decode(points, demands, capacity, sample=False):
    """The tours, their lengths, and the log-probability of each."""
    rows = torch.arange(len(points))
    distances = torch.cdist(points, points)
    here = torch.zeros(len(points), dtype=torch.long)
    room = capacity
    waiting = torch.ones_like(demands, dtype=torch.bool)
    waiting[:, 0] = False
    shares = demands / capacity[:, None]
    visits = []
    length = 0
    log_probability = 0
    while waiting.any() or here.any():
        allowed = waiting & (demands <= room[:, None])
        allowed[:, 0] = (here != 0) | ~waiting.any(dim=1)
        scores = network(features(distances, here, waiting, shares, room / capacity))
        scores = (10 * scores.squeeze(2)).masked_fill(~allowed, -torch.inf)
        choice = torch.distributions.Categorical(logits=scores)
        there = choice.sample() if sample else scores.argmax(dim=1)
        log_probability = log_probability + choice.log_prob(there)
        length = length + distances[rows, here, there]
        room = torch.where(there == 0, capacity, room - demands[rows, there])
        waiting[rows, there] = False
        visits.append(there)
        here = there
    return torch.stack(visits, dim=1), length, log_probability


def features(distances, here, waiting, shares, room):
    """(instances, nodes, FEATURES). Demands and the room left are shares of the capacity."""
    rows = torch.arange(len(here))
    columns = [
        distances[rows, here],
        distances[:, 0],
        distances[rows, here, :1],
        shares,
        room[:, None],
        (shares * waiting).sum(dim=1, keepdim=True).clamp(max=2),
        torch.arange(shares.shape[1]) == 0,
        here[:, None] == 0,
    ]
    return torch.stack([column.float().expand(shares.shape) for column in columns], dim=2)


def train():
    optimiser = torch.optim.Adam(network.parameters(), lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        points = torch.rand(INSTANCES_A_STEP, CUSTOMERS + 1, 2).repeat(SAMPLES, 1, 1)
        demands = torch.randint(1, 10, (INSTANCES_A_STEP, CUSTOMERS + 1)).repeat(SAMPLES, 1)
        demands[:, 0] = 0
        capacity = torch.full([len(points)], CAPACITY)
        _, length, log_probability = decode(points, demands, capacity, sample=True)
        baseline = length.view(SAMPLES, -1).mean(dim=0).repeat(SAMPLES)
        optimiser.zero_grad()
        ((length - baseline) * log_probability).mean().backward()
        optimiser.step()
        schedule.step()


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.save(network.state_dict(), "untrained.pt")
    train()
    torch.save(network.state_dict(), "trained.pt")
