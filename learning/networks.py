"""The two graph networks, their training, and their export. Only this module needs torch.

Both graphs give every node the same number of neighbours, so messages are summed by reshaping.
That is several times faster than scattering, here and in the exported network.
"""

import io
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import MessagePassing

from routelab.learning.edges.features import GRAPH_FEATURES
from routelab.learning.model import Weights
from routelab.solvers.genetic.cut_scores import DEGREE, FEATURES
from routelab.solvers.instance import Ints

_PEAK_LEARNING_RATE = 0.008
_RISING_SHARE = 0.15  # of the steps, in which the learning rate climbs to its peak
_FEWEST_STEPS = 20  # that the schedule is laid out for
_LARGEST_GRADIENT = 1.0


class Sample(NamedTuple):
    features: NDArray[np.float32]
    neighbours: Ints
    target: NDArray[np.float32]


class _GatedLayer(MessagePassing):
    """Updates each edge from its two ends, then each node from its edges, weighed by a gate."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr=None, node_dim=0)
        self.edge, self.own, self.other = (nn.Linear(width, width) for _ in range(3))
        self.node = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())

    def forward(self, nodes: Tensor, edges: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        other = self.other(nodes).index_select(0, index[0]).view_as(edges)
        edges = edges + torch.relu(self.edge(edges) + self.own(nodes)[:, None] + other)
        gathered = self.propagate(index, x=nodes, edges=edges)
        return nodes + self.node(torch.cat([gathered, edges.amax(dim=1)], dim=1)), edges

    def message(self, x_j: Tensor, edges: Tensor) -> Tensor:
        return x_j.view_as(edges) * torch.sigmoid(edges)

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs.mean(dim=1)


class EdgeNetwork(nn.Module):
    """(n, degree, GRAPH_FEATURES) to the logit (n, degree) that a good solution has each edge."""

    loss = staticmethod(nn.functional.binary_cross_entropy_with_logits)

    def __init__(self, width: int = 24, depth: int = 4) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            nn.Linear(GRAPH_FEATURES, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.layers = nn.ModuleList(_GatedLayer(width) for _ in range(depth))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        edges = self.embed(features)
        index = _edge_index(neighbours)
        nodes = edges.amax(dim=1)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, index)
        return self.head(edges).squeeze(-1)


class _TypedLayer(MessagePassing):
    """Each of a node's neighbours has a role of its own, and so weights of its own."""

    def __init__(self, width: int, degree: int) -> None:
        super().__init__(aggr=None, node_dim=0)
        self.size = width * degree
        self.mix = nn.Linear(self.size, width)

    def forward(self, nodes: Tensor, index: Tensor) -> Tensor:
        return nodes + torch.relu(self.mix(self.propagate(index, x=nodes)))

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs.view(-1, self.size)


class CutNetwork(nn.Module):
    """(n, len(FEATURES)) to each node's standardised best crossover score (n,)."""

    loss = staticmethod(nn.functional.mse_loss)

    def __init__(self, width: int = 16, depth: int = 2) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(len(FEATURES), width), nn.ReLU())
        self.layers = nn.ModuleList(_TypedLayer(width, DEGREE) for _ in range(depth))
        self.head = nn.Linear(width, 1)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        nodes = self.embed(features)
        index = _edge_index(neighbours)
        for layer in self.layers:
            nodes = layer(nodes, index)
        return self.head(nodes).squeeze(-1)


def _edge_index(neighbours: Tensor) -> Tensor:
    nodes = torch.arange(neighbours.shape[0], device=neighbours.device)
    targets = nodes[:, None].expand_as(neighbours)
    return torch.stack([neighbours.reshape(-1), targets.reshape(-1)])


def fit(
    kind: Callable[[], nn.Module],
    samples: list[Sample],
    epochs: int,
    seed: int,
    batch_size: int,
    on_epoch: Callable[[int, float], None] = lambda epoch, loss: None,
) -> nn.Module:
    """Trains a fresh network with Adam, on a GPU if there is one. With 0 epochs it stays random."""
    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    shuffler = np.random.default_rng(seed)
    network = kind().to(device)
    # Batching shifts the node numbers in attributes named *_index, along their last axis.
    graphs = [
        Data(
            x=torch.tensor(s.features),
            y=torch.tensor(s.target),
            near_index=torch.tensor(s.neighbours).T,
        )
        for s in samples
    ]
    starts = range(0, len(graphs), batch_size)
    optimiser = torch.optim.AdamW(network.parameters())
    steps = max(epochs * len(starts), _FEWEST_STEPS)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _PEAK_LEARNING_RATE, steps, pct_start=_RISING_SHARE
    )
    for epoch in range(1, epochs + 1):
        order = shuffler.permutation(len(graphs))
        total = 0.0
        for start in starts:
            chosen = [graphs[k] for k in order[start : start + batch_size]]
            batch = Batch.from_data_list(chosen).to(device)
            loss = network.loss(network(batch.x, batch.near_index.T), batch.y)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)
            optimiser.step()
            schedule.step()
            total += loss.item()
        on_epoch(epoch, total / len(starts))
    return network.cpu().eval()


def export(network: nn.Module, example: Sample) -> Weights:
    """The network as an ONNX graph for any number of nodes."""
    names = ["features", "neighbours"]
    graph = io.BytesIO()
    inputs = torch.tensor(example.features), torch.tensor(example.neighbours)
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter, since the other one records the paths of source files in the graph.
        torch.onnx.export(
            network,
            inputs,
            graph,
            input_names=names,
            dynamic_axes={name: {0: "n"} for name in names},
            dynamo=False,
        )
    return {"onnx": np.frombuffer(graph.getvalue(), np.uint8)}
