"""The sparse SGAE model in PyTorch. Prints the seconds that a training step takes.

Usage: torch_step.py INPUT.npz THREADS STEPS, where the file holds `features` and `edges`.
It does what Parcella does: no cells x cells matrix, and diffusion on each layer's narrower side.
"""

import itertools
import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.measuring import measure_call

Spread = Callable[[Tensor], Tensor]


class SymmetricProduct(torch.autograd.Function):
    """Spares PyTorch the transposition that its own backward pass would make in every round."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, values: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ values

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix @ gradient


class Graph:
    def __init__(self, edges: Tensor, cells: int) -> None:
        self.cells, self.edges = cells, edges
        loops = torch.arange(cells).repeat(2, 1)
        entries = torch.cat([edges, edges.flip(0), loops], dim=1)
        self.order = torch.argsort(entries[0] * cells + entries[1])
        self.rows, self.columns = entries[:, self.order]
        self.offsets = torch.searchsorted(self.rows, torch.arange(cells + 1)).int()

    def normalized(self, weights: Tensor) -> Spread:
        values = torch.cat([weights, weights, torch.ones(self.cells)])[self.order]
        roots = torch.zeros(self.cells).index_add_(0, self.rows, values).rsqrt()
        values = values * roots[self.rows] * roots[self.columns]
        shape = (self.cells, self.cells)
        matrix = torch.sparse_csr_tensor(self.offsets, self.columns.int(), values, shape)
        return lambda h: SymmetricProduct.apply(matrix, h)


class Convolutions(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(widths)))

    def forward(self, h: Tensor, spread: Spread) -> Tensor:
        for layer in self.layers:
            if layer.in_features <= layer.out_features:
                h = layer(spread(h))
            else:
                h = spread(functional.linear(h, layer.weight)) + layer.bias
            if layer is not self.layers[-1]:
                h = torch.tanh(h)
        return h


def page_rank(spread: Spread, h: Tensor) -> Tensor:
    y = h
    for _ in range(6):
        y = torch.lerp(spread(y), h, 0.2)
    return y


def pair_products(z: Tensor, pairs: Tensor) -> Tensor:
    return (z.index_select(0, pairs[0]) * z.index_select(0, pairs[1])).sum(1)


def redundancy(diagonal: Tensor, all_squares: Tensor) -> Tensor:
    others = (all_squares - diagonal.square().sum()) / (len(diagonal) * (len(diagonal) - 1))
    return (diagonal - 1).square().mean() + others


def loss_of(
    encoder: nn.Module, decoder: nn.Module, x: Tensor, graph: Graph, whole: Spread
) -> Tensor:
    z2 = encoder(x * torch.normal(1, 0.1, x.shape), lambda h: page_rank(whole, h))
    u2 = functional.normalize(z2)
    with torch.no_grad():
        alike = pair_products(u2, graph.edges)
        pruned = graph.normalized((alike >= alike.kthvalue(len(alike) // 10).values).float())
    z1 = encoder(x * torch.normal(1, 0.1, x.shape), pruned)
    u1 = functional.normalize(z1)
    z = (z1 + z2) / 2

    near = pair_products(z, graph.edges)
    far = pair_products(z, torch.randperm(len(z))[graph.edges])
    adjacency = (functional.softplus(-near).mean() + functional.softplus(far).mean()) / 2
    cells = redundancy((u1 * u2).sum(1), ((u1.T @ u1) * (u2.T @ u2)).sum())
    cosines = functional.normalize(z1, dim=0).T @ functional.normalize(z2, dim=0)
    columns = redundancy(cosines.diagonal(), cosines.square().sum())
    return functional.mse_loss(decoder(z, whole), x) + adjacency + 0.1 * (cells + columns)


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)  # Sparse tensors announce that they are in beta.
    stored, threads, steps = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    torch.set_num_threads(threads)
    x = torch.from_numpy(stored["features"])
    graph = Graph(torch.from_numpy(stored["edges"]), len(x))
    whole = graph.normalized(torch.ones(graph.edges.shape[1]))
    widths = [x.shape[1], 128, 256, 20]
    encoder, decoder = Convolutions(widths), Convolutions(widths[::-1])
    optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 2e-3, fused=True)

    def train(count: int) -> None:
        for _ in range(count):
            optimizer.zero_grad()
            loss_of(encoder, decoder, x, graph, whole).backward()
            optimizer.step()

    train(2)  # Warms up.
    print(json.dumps({"seconds": measure_call(train, steps)[1].seconds / steps}))


if __name__ == "__main__":
    main()
