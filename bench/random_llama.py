"""Saves random weights in the shape of OpenLLaMA-3B, as that model is published: one f16 pytorch_model.bin."""

import sys
from pathlib import Path

import torch
import transformers


def main(folder: Path) -> None:
    config = transformers.LlamaConfig(
        hidden_size=3200, intermediate_size=8640, num_hidden_layers=26, pad_token_id=0, dtype="float16"
    )
    with torch.device("meta"):
        shapes = {name: weight.shape for name, weight in transformers.LlamaForCausalLM(config).state_dict().items()}
    torch.manual_seed(0)
    weights = {
        name: (torch.ones(shape) if len(shape) == 1 else 0.02 * torch.randn(shape)).half()
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(weights, folder / "pytorch_model.bin")
    # Last, since it marks the folder as whole.
    config.save_pretrained(folder)
    print("{}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
