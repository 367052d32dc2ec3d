"""Customers that share a place, as many orders do in deliveries."""

import numpy as np

from routelab.solvers.instance import GREAT_CIRCLE, Instance, Ints


class Addresses:
    """The customers grouped by place. Addresses are numbered from 0."""

    def __init__(self, instance: Instance) -> None:
        if instance.matrix is not None:
            is_free = instance.matrix[1:, 1:] == 0
            places = (is_free & is_free.T).argmax(axis=1)
        elif instance.distances == GREAT_CIRCLE:
            assert instance.points is not None
            places = np.unique(instance.points[1:], axis=0, return_inverse=True)[1].ravel()
        else:
            assert instance.coordinates is not None
            x, y = instance.coordinates[1:].T
            places = x + 1j * y
        #: (n,): the address of customer c, at c - 1. And how many customers each address has.
        self.of: Ints
        self.sizes: Ints
        _, self.of, self.sizes = np.unique(places, return_inverse=True, return_counts=True)
        #: Those of address a are customers[starts[a] : starts[a] + sizes[a]], in rising order.
        self.customers: Ints = np.argsort(self.of, kind="stable") + 1
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes

    def firsts(self) -> Ints:
        """The first customer of each address."""
        return self.customers[self.starts]

    def lasts(self) -> Ints:
        return self.customers[self.starts + self.sizes - 1]

    def chains(self) -> Ints:
        """(m, 2): each customer with the next one at its address."""
        pairs = np.column_stack([self.customers[:-1], self.customers[1:]])
        return pairs[self.of[pairs[:, 0] - 1] == self.of[pairs[:, 1] - 1]]
