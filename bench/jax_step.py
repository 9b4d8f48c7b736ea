"""A RoBERTa's training step, written plainly in JAX. Prints the TPU compiler's estimates of it as a JSON object."""

import json
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import topologies

from bench.workloads import BATCH_SIZE, MAX_LENGTH, RATE

Array = Any
Tree = Any
Config = dict[str, Any]

DROPOUT = 0.1
BETAS = (0.9, 0.999)


def new_state(config: Config) -> Tree:
    width, inner = config["hidden_size"], config["intermediate_size"]

    def matrix(*shape: int) -> Array:
        return 0.02 * jax.random.normal(jax.random.key(sum(shape)), shape)

    def linear(inputs: int, outputs: int) -> Tree:
        return matrix(inputs, outputs), jnp.zeros(outputs)

    def norm() -> Tree:
        return jnp.ones(width), jnp.zeros(width)

    def block() -> Tree:
        square = {name: linear(width, width) for name in ("query", "key", "value", "mix")}
        return square | {"up": linear(width, inner), "down": linear(inner, width), "first": norm(), "second": norm()}

    weights = {
        "words": matrix(config["vocab_size"], width),
        "positions": matrix(config["max_position_embeddings"], width),
        "norm": norm(),
        "blocks": [block() for _ in range(config["num_hidden_layers"])],
        "dense": linear(width, width),
        "output": linear(width, 1),
    }
    return weights, jax.tree.map(jnp.zeros_like, weights), jax.tree.map(jnp.zeros_like, weights)


def _linear(x: Array, layer: Tree) -> Array:
    return x @ layer[0].astype(x.dtype) + layer[1].astype(x.dtype)


def _norm(x: Array, layer: Tree) -> Array:
    return (jax.nn.standardize(x.astype(jnp.float32)) * layer[0] + layer[1]).astype(jnp.bfloat16)


def _block(x: Array, block: Tree, is_token: Array, heads: int, drop: Callable[[Array], Array]) -> Array:
    q, k, v = (_linear(x, block[name]).reshape(*x.shape[:2], heads, -1) for name in ("query", "key", "value"))
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k).astype(jnp.float32) * q.shape[-1] ** -0.5
    shares = jax.nn.softmax(jnp.where(is_token[:, None, None, :], scores, -1e30)).astype(x.dtype)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", drop(shares), v).reshape(x.shape)
    x = _norm(x + drop(_linear(mixed, block["mix"])), block["first"])
    inner = jax.nn.gelu(_linear(x, block["up"]), approximate=False)
    return _norm(x + drop(_linear(inner, block["down"])), block["second"])


def _loss(weights: Tree, config: Config, rate: float, batch: Tree, key: Array) -> Array:
    keys = iter(jax.random.split(key, 3 * len(weights["blocks"]) + 3))

    def drop(x: Array) -> Array:
        return jnp.where(jax.random.bernoulli(next(keys), 1 - rate, x.shape), x / (1 - rate), 0) if rate else x

    ids, labels = batch
    x = drop(_norm(weights["words"][ids] + weights["positions"][2 : 2 + ids.shape[1]], weights["norm"]))
    for block in weights["blocks"]:
        x = _block(x, block, ids != config["pad_token_id"], config["num_attention_heads"], drop)
    pooled = jnp.tanh(_linear(drop(x[:, 0].astype(jnp.float32)), weights["dense"]))
    logits = _linear(drop(pooled), weights["output"])[:, 0]
    return jnp.mean(jax.nn.softplus(logits) - labels * logits)


def step(config: Config, dropout: float, state: Tree, batch: Tree, number: Array) -> tuple[Tree, Array]:
    """AdamW, with the gradients clipped at 1. Steps are numbered from 1."""
    weights, first, second = state
    loss, gradients = jax.value_and_grad(_loss)(weights, config, dropout, batch, jax.random.key(number))
    clip = jnp.minimum(1, 1 / (jnp.sqrt(sum(jnp.sum(g * g) for g in jax.tree.leaves(gradients))) + 1e-6))
    first = jax.tree.map(lambda m, g: m + (1 - BETAS[0]) * (clip * g - m), first, gradients)
    second = jax.tree.map(lambda v, g: v + (1 - BETAS[1]) * ((clip * g) ** 2 - v), second, gradients)

    def update(weight: Array, m: Array, v: Array) -> Array:
        direction = m / (1 - BETAS[0] ** number) / (jnp.sqrt(v / (1 - BETAS[1] ** number)) + 1e-8)
        return weight - RATE * (direction + (0.01 * weight if weight.ndim > 1 else 0))

    return (jax.tree.map(update, weights, first, second), first, second), loss


def compiled_text(config: Config, dropout: float, device: Any) -> str:
    batch = jax.ShapeDtypeStruct((BATCH_SIZE, MAX_LENGTH), jnp.int32), jax.ShapeDtypeStruct((BATCH_SIZE,), jnp.float32)
    arguments = jax.eval_shape(partial(new_state, config)), batch, jax.ShapeDtypeStruct((), jnp.int32)
    there = jax.sharding.SingleDeviceSharding(device)
    placed = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there), arguments)
    return str(jax.jit(partial(step, config, dropout), donate_argnums=0).lower(*placed).compile().as_text())


def main() -> None:
    config = json.loads((Path(sys.argv[1]) / "config.json").read_text(encoding="utf-8"))
    chip = topologies.get_topology_desc("v5e:1x1", "tpu", chips_per_host_bounds=(1, 1, 1)).devices[0]
    texts = {name: compiled_text(config, rate, chip) for name, rate in {"dropout": DROPOUT, "plain": 0.0}.items()}
    note = re.compile(r'"estimated_cycles":"(\d+)"')
    print(json.dumps({name: sum(map(int, note.findall(text))) for name, text in texts.items()}))


if __name__ == "__main__":
    main()
