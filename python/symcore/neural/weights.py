"""Models on disk: safetensors, with the sizes and the vocabulary in its metadata."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from symcore.files import write_atomically
from symcore.neural.model import Sizes, Transformer
from symcore.neural.tokens import Vocabulary

SHIPPED = Path(__file__).with_name("weights.safetensors")
FORMAT_VERSION = 1


def save_model(model: Transformer, path: Path, training: dict[str, object]) -> None:
    """Weights are stored in half precision. `training` records how they were made."""
    about = {
        "version": FORMAT_VERSION,
        "sizes": asdict(model.sizes),
        "vocabulary": model.vocabulary.names,
        "training": training,
    }
    tensors = {name: tensor.half().cpu() for name, tensor in model.state_dict().items()}
    write_atomically(path, save(tensors, {"symcore": json.dumps(about)}))


def load_model(path: Path = SHIPPED) -> Transformer:
    try:
        with safe_open(path, framework="pt") as file:
            about = json.loads((file.metadata() or {})["symcore"])
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        if about["version"] > FORMAT_VERSION:
            raise ValueError(f"{path} was written by a newer symcore; upgrade to use it")
        with torch.random.fork_rng(devices=[]):  # the caller's random state stays as it is
            model = Transformer(Sizes(**about["sizes"]), Vocabulary(about["vocabulary"]))
        model.load_state_dict(tensors, assign=True)
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} does not hold weights from `symcore train`") from error
    return model.requires_grad_(False).eval()
