"""Models on disk: safetensors, with the sizes and the vocabulary in its metadata."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from symcore.files import WEIGHTS, write_output
from symcore.neural.model import Sizes, Transformer
from symcore.neural.vocabulary import Vocabulary

SHIPPED = Path(__file__).with_name("weights.safetensors")
FORMAT_VERSION = 1
STATE = "state/"


class Saved(NamedTuple):
    model: Transformer
    training: dict[str, Any]  # how it was made
    state: dict[str, Tensor]  # of the optimizers, if its training is unfinished


def write_weights(saved: Saved, path: Path) -> None:
    """Once training is finished, weights are stored in half precision."""
    about = {
        "version": FORMAT_VERSION,
        "sizes": asdict(saved.model.sizes),
        "vocabulary": saved.model.vocabulary.names,
        "training": saved.training,
    }
    weights = saved.model.state_dict().items()
    tensors = {name: tensor if saved.state else tensor.half() for name, tensor in weights}
    tensors |= {STATE + name: tensor for name, tensor in saved.state.items()}
    on_host = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_output(path, save(on_host, {"symcore": json.dumps(about)}), WEIGHTS)


def read_weights(path: Path = SHIPPED) -> Saved:
    try:
        with safe_open(path, framework="pt") as file:
            about = json.loads((file.metadata() or {})["symcore"])
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        if about["version"] > FORMAT_VERSION:
            raise ValueError(f"{path} was written by a newer symcore; upgrade to use it")
        of_state = [name for name in tensors if name.startswith(STATE)]
        state = {name.removeprefix(STATE): tensors.pop(name) for name in of_state}
        with torch.random.fork_rng(devices=[]):  # the caller's random state stays as it is
            model = Transformer(Sizes(**about["sizes"]), Vocabulary(about["vocabulary"]))
        model.load_state_dict(tensors)
        return Saved(model.requires_grad_(False), about["training"], state)
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} does not hold weights from `symcore train`") from error
