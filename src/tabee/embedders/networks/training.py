"""The training loop that the networks share."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from tabee.errors import TabeeError, option
from tabee.progress import progress_bar
from tabee.stats.arrays import Array, Floats

PATIENCE = 10
MAX_HELD_OUT = 5000
MIN_HELD_OUT = 10
MIN_BATCH = 64
MIN_BATCHES = 20  # smaller tables get smaller batches, or an epoch would teach them little


class Network(nn.Module):
    """A model whose `forward` gives the vectors of some rows."""

    batch_size: int
    learning_rate: float

    def loss(self, *batch: Tensor) -> Tensor:
        raise NotImplementedError

    def embed(self, matrix: Floats) -> Floats:
        with torch.no_grad(), _steady_arithmetic():
            vectors: Floats = self(torch.from_numpy(matrix)).numpy()
        return vectors


def train[N: Network](
    build: Callable[[], N], data: list[Array], *, epochs: int, device: str | None, seed: int
) -> tuple[N, list[float]]:
    """The network at its best epoch, on the CPU in eval mode, and each epoch's held-out loss.

    `data` holds the arguments of the network's `loss`, for all rows.
    """
    place = choose_device(device)
    with _seeded(seed, place), _steady_arithmetic(), torch.enable_grad():
        network = build().to(place)
        tensors = [torch.from_numpy(array).to(place) for array in data]
        rows, held_out = _split(len(data[0]))
        batches = max(len(rows) // network.batch_size, min(MIN_BATCHES, len(rows) // MIN_BATCH), 1)
        optimizer = torch.optim.Adam(network.parameters(), network.learning_rate, foreach=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * batches)
        losses: list[float] = []
        best, least, waited = None, math.inf, 0
        with progress_bar("Training", epochs * batches, " batches") as bar:
            while len(losses) < epochs and waited < PATIENCE:
                network.train()
                for batch in rows[torch.randperm(len(rows))].tensor_split(batches):
                    optimizer.zero_grad()
                    torch.autograd.backward(network.loss(*(t[batch] for t in tensors)))
                    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                    optimizer.step()
                    schedule.step()
                    bar.update()
                network.eval()
                with torch.no_grad(), _seeded(seed, place):  # the same corruption in every epoch
                    losses.append(network.loss(*(t[held_out] for t in tensors)).item())
                waited += 1
                if losses[-1] < least:
                    best, least, waited = copy.deepcopy(network.state_dict()), losses[-1], 0
    if best is None:
        raise TabeeError(
            f"training diverged. Look for extreme values, or try another {option('seed')}."
        )
    network.load_state_dict(best)
    network.zero_grad()
    return network.cpu(), losses


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise TabeeError(
            f"device={name!r} is not available to PyTorch. Use 'cpu', or leave it out."
        ) from error


def _split(rows: int) -> tuple[Tensor, Tensor]:
    """Rows to train on and rows to stop by. A tiny table uses all its rows for both."""
    order, held = torch.randperm(rows), min(rows // 10, MAX_HELD_OUT)
    return (order, order) if held < MIN_HELD_OUT else (order[held:], order[:held])


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch's generators, and put the caller's states back afterwards."""
    gpus = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(int(seed))
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(int(seed)).get_state()
            getattr(torch, gpu.type).set_rng_state(state, gpu)
        yield


@contextmanager
def _steady_arithmetic() -> Iterator[None]:
    """float32 on one thread, whatever the caller's defaults are.

    These networks are too small to gain from threads, whose number would change the sums.
    """
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
