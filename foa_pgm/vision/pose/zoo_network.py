"""Networks of the Open Model Zoo, read from their own files and run in JAX.

Their maker's runtime reports usage when it is imported, and these need few kinds of layer.
"""

from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from defusedxml import ElementTree
from jax import Array
from numpy.typing import NDArray


class _Layer(NamedTuple):
    name: str
    kind: str
    settings: dict[str, str]
    inputs: list[str]


class ZooNetwork:
    """Pictures are (N, row, column, colour). Only in the files does colour come first."""

    def __init__(self, description: Path, weights: Path) -> None:
        root, stored = ElementTree.parse(description).getroot(), weights.read_bytes()
        edges = sorted(root.iter("edge"), key=lambda edge: int(edge.get("to-port")))
        self._layers: dict[str, _Layer] = {}
        constants = {}
        for element in root.iter("layer"):
            number, data = element.get("id"), element.find("data")
            inputs = [edge.get("from-layer") for edge in edges if edge.get("to-layer") == number]
            settings = {} if data is None else data.attrib
            self._layers[number] = _Layer(
                element.get("name"), element.get("type"), settings, inputs
            )
            if element.get("type") == "Const":
                constants[number] = _constant(settings, stored)
        self._constants, self._compiled = jax.device_put(constants), jax.jit(self._outputs)

    def __call__(self, **inputs: NDArray) -> dict[str, Array]:
        """Each output, as (N, values)."""
        return self._compiled(self._constants, inputs)

    def _outputs(self, constants: dict[str, Array], inputs: dict[str, Array]) -> dict[str, Array]:
        values, outputs = dict(constants), {}
        for number, layer in self._layers.items():
            if layer.kind == "Parameter":
                values[number] = inputs[layer.name].astype(jnp.float32)
            elif layer.kind != "Const":
                values[number] = _applied(layer, *(values[source] for source in layer.inputs))
            if layer.kind == "Result":
                outputs[layer.name.partition("/")[0]] = values[number]
        return outputs


def _constant(settings: dict[str, str], stored: bytes) -> NDArray:
    start, size = int(settings["offset"]), int(settings["size"])
    kind, bits = settings["element_type"][0], int(settings["element_type"][1:])
    values = np.frombuffer(stored[start : start + size], f"<{kind}{bits // 8}")
    values = values.reshape(_integers(settings["shape"])).astype(np.float32)
    return np.moveaxis(values, 1, -1) if values.ndim == 4 else values


def _applied(layer: _Layer, x: Array, other: Array = jnp.nan, *_: Array) -> Array:  # type: ignore[assignment]
    match layer.kind:
        case "Add":
            return x + other
        case "Subtract":
            return x - other
        case "Multiply":
            return x * other
        case "ReLU":
            return jax.nn.relu(x)
        case "MatMul":
            return x @ other.T
        case "Concat":
            return jnp.concatenate([x, other], axis=-1)
        case "Convolution":
            before, after, strides = (
                _integers(layer.settings[key]) for key in ("pads_begin", "pads_end", "strides")
            )
            kernel, layout = jnp.moveaxis(other, 0, -1), ("NHWC", "HWIO", "NHWC")
            return jax.lax.conv_general_dilated(
                x, kernel, strides, list(zip(before, after)), dimension_numbers=layout
            )
        case "MaxPool":
            window, strides = (
                [1, *_integers(layer.settings[key]), 1] for key in ("kernel", "strides")
            )
            # The files round the result's size up.
            overhang = [(0, (w - n) % s) for n, w, s in zip(x.shape, window, strides)]
            return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, strides, overhang)
        case "Reshape" | "Squeeze":
            return jnp.moveaxis(x, -1, 1).reshape(len(x), -1)
        case "Unsqueeze":
            return x[:, None]
        case "Convert" | "Result" | "StridedSlice":  # Their slices leave nothing out.
            return x
    raise NotImplementedError(layer.kind)


def _integers(text: str) -> list[int]:
    return [int(number) for number in text.split(",") if number]
