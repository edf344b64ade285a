"""A pre-norm transformer for inference, made from the weights of a library's own layers.

It is faster than those for three reasons: query, key and value are one product; on a CPU the activation and the
residual addition run inside oneDNN's kernel; and the last layer finishes only the tokens that are pooled.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.packing import Tree, visibility

Affine = tuple[Tensor, Tensor]  # weight [out, in] and bias
Attend = Callable[[Tensor, int], Tensor]  # (query, key and value [token, 3 * width], heads) -> [token, width]

RUN = 32  # nodes of a tree that attend together
_QUICK = 1.702
# With AVX2, oneDNN's kernel for packed weights is a fifth slower than its plain one, and its tanh is slow.
_AVX2 = torch.backends.cpu.get_cpu_capability() == "AVX2"
# By oneDNN's name for each: (operation, algorithm).
_ACTIVATIONS: dict[tuple[str, str], Callable[[Tensor], Tensor]] = {
    ("none", ""): lambda x: x,
    ("gelu", "none"): F.gelu,
    ("gelu", "tanh"): partial(F.gelu, approximate="tanh"),
    ("swish", ""): partial(F.silu, inplace=True),
}


class UnknownArchitecture(Exception):
    """The tuned path does not cover this model."""


def affine(*linears: nn.Module) -> Affine:
    """The weights of one or more `nn.Linear`, stacked."""
    return torch.cat([linear.weight for linear in linears]), torch.cat([linear.bias for linear in linears])


@dataclass
class Weights:
    """One layer, as any library holds it."""

    heads: int
    norm_1: nn.Module
    qkv: Affine
    out: Affine
    norm_2: nn.Module
    up: Affine
    activation: Callable[[Tensor], Tensor]
    down: Affine


class Dense:
    def __init__(self, weights: Affine, runtime: Runtime, activation: tuple[str, str] = ("none", "")) -> None:
        self.weight, self.bias = (part.detach().to(runtime.dtype).contiguous() for part in weights)
        self.activation, self.onednn = activation, runtime.onednn
        if self.onednn and not _AVX2:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, runtime.batch_tokens)

    def __call__(self, x: Tensor) -> Tensor:
        if self.onednn and self.activation == ("gelu", "tanh") and _AVX2 and x.dtype == torch.float32:
            return _gelu_by_sigmoid(torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], ""))
        if self.onednn:
            operation, algorithm = self.activation
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, operation, [], algorithm)
        return _ACTIVATIONS[self.activation](F.linear(x, self.weight, self.bias))

    def onto(self, residual: Tensor, x: Tensor) -> Tensor:
        if self.onednn:
            return torch.ops.mkldnn._linear_pointwise.binary(x, residual, self.weight, self.bias, "add")
        return self(x).add_(residual)


def _gelu_by_sigmoid(x: Tensor) -> Tensor:
    """The tanh form of GELU, in place, through (1 + tanh z) / 2 = sigmoid 2z, on slices that stay in cache."""
    scale = 2 * math.sqrt(2 / math.pi)
    for part in x.split(32 * torch.get_num_threads()):
        part.mul_(torch.addcmul(x.new_tensor(scale), part, part, value=0.044715 * scale).mul_(part).sigmoid_())
    return x


class Layer:
    def __init__(self, weights: Weights, runtime: Runtime) -> None:
        up, down = weights.up, weights.down
        # Libraries name and wrap their activations in many ways, so tell them apart by their values.
        x = torch.linspace(-4, 4, 33)
        y = weights.activation(x.clone())
        if torch.allclose(y, x * torch.sigmoid(_QUICK * x), atol=1e-5):
            # QuickGELU(x) = swish(1.702 x) / 1.702, and both factors fold into the weights.
            up, down = (up[0].float() * _QUICK, up[1].float() * _QUICK), (down[0].float() / _QUICK, down[1])
            y = F.silu(x)
        activation = next(
            (name for name, f in _ACTIVATIONS.items() if torch.allclose(y, f(x.clone()), atol=1e-5)), None
        )
        if activation is None:
            raise UnknownArchitecture(f"its activation is {weights.activation}")
        self.heads, self.norm_1, self.norm_2 = weights.heads, _norm(weights.norm_1), _norm(weights.norm_2)
        self.qkv, self.out = Dense(weights.qkv, runtime), Dense(weights.out, runtime)
        self.up, self.down = Dense(up, runtime, activation), Dense(down, runtime)

    def __call__(self, x: Tensor, attend: Attend, keep: Tensor | None) -> Tensor:
        mixed = attend(self.qkv(self.norm_1(x)), self.heads)
        if keep is not None:
            x, mixed = x[keep], mixed[keep]
        x = self.out.onto(x, mixed)
        return self.down.onto(x, self.up(self.norm_2(x)))


def _norm(norm: nn.Module) -> Callable[[Tensor], Tensor]:
    if not isinstance(norm, nn.LayerNorm):
        raise UnknownArchitecture(f"its norm is {type(norm).__name__}")
    return partial(
        F.layer_norm, normalized_shape=norm.normalized_shape, weight=norm.weight, bias=norm.bias, eps=norm.eps
    )


def _attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, *, fused: bool) -> Tensor:
    """[batch, token, head, channel] each -> [batch * token, head * channel]"""
    q, k, v = (part.transpose(1, 2) for part in (q, k, v))
    if fused:
        mixed = F.scaled_dot_product_attention(q, k, v, mask)
    else:
        scores = (q.contiguous() * q.shape[-1] ** -0.5) @ k.contiguous().mT
        mixed = (scores if mask is None else scores.add_(mask)).softmax(-1) @ v.contiguous()
    return mixed.transpose(1, 2).flatten(2).flatten(0, 1)


class Stack(nn.Module):
    """The layers of one tower. Called on [batch, token, width], it stands in for a library's bidirectional encoder.

    If the tower pools one token, give its index as `pooled`, and the output holds that token alone.
    """

    def __init__(self, layers: Iterable[Weights], runtime: Runtime, pooled: int | None = None) -> None:
        super().__init__()
        self.layers = [Layer(weights, runtime) for weights in layers]
        self.runtime, self.pooled = runtime, pooled
        self.attention = partial(_attention, fused=runtime.fused_attention)

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape

        def attend(qkv: Tensor, heads: int) -> Tensor:
            return self.attention(*qkv.view(batch, length, 3, heads, -1).unbind(2))

        keep = (
            None if self.pooled is None else torch.arange(self.pooled % length, batch * length, length, device=x.device)
        )
        return self._run(x.reshape(-1, width).contiguous(), attend, keep).view(batch, -1, width)

    def over_tree(self, tree: Tree, tokens: Tensor, positions: Tensor, keep: np.ndarray) -> Tensor:
        """The final states of the nodes in `keep`, in a causal tower with these two embedding tables."""
        upload = self.runtime.upload
        nodes, keys, last_readers = map(upload, tree.runs(RUN))
        runs, places = len(nodes), keys.flatten()
        mask = additive_mask(visibility(nodes, keys, last_readers)[:, None], self.runtime)

        def attend(qkv: Tensor, heads: int) -> Tensor:
            width = qkv.shape[1] // 3
            kv = qkv[:, width:].index_select(0, places).view(runs, -1, 2, heads, width // heads)
            return self.attention(qkv[:, :width].view(runs, RUN, heads, -1), kv[:, :, 0], kv[:, :, 1], mask)

        x = (tokens[upload(tree.tokens)] + positions[upload(tree.depths)])[nodes.flatten()]
        return self._run(x, attend, upload(keep))

    def _run(self, x: Tensor, attend: Attend, keep: Tensor | None) -> Tensor:
        for layer in self.layers:
            x = layer(x, attend, keep if layer is self.layers[-1] else None)
        return x


def additive_mask(visible: np.ndarray | Tensor, runtime: Runtime) -> Tensor:
    on_device = runtime.upload(visible) if isinstance(visible, np.ndarray) else visible
    return torch.where(on_device, 0.0, -torch.inf).to(runtime.dtype)


class Vocabulary:
    """A language model's output layer. Logits are made a slice at a time, so that on a CPU they stay in cache."""

    def __init__(self, head: nn.Linear, runtime: Runtime, finish: Callable[[Tensor], Tensor] = lambda x: x) -> None:
        self.weight, self.finish = head.weight, finish  # such as a soft cap
        self.bias = self.weight.new_zeros(len(self.weight)) if head.bias is None else head.bias
        step = 4096 if runtime.device.type == "cpu" else 32_768
        parts = zip(self.weight.split(step), self.bias.split(step), strict=True)
        self.slices = [Dense(part, runtime) for part in parts]

    def logits(self, states: Tensor) -> Tensor:
        return self.finish(torch.cat([part(states) for part in self.slices], 1).float())

    def log_probabilities(self, states: Tensor, places: Tensor, tokens: Tensor) -> Tensor:
        """How likely each of `tokens` is after the row of `states` that `places` names beside it."""
        partial_sums = [self.finish(part(states).float()).logsumexp(1) for part in self.slices]
        normalisers = torch.stack(partial_sums).logsumexp(0)
        logits = torch.linalg.vecdot(states[places].float(), self.weight[tokens].float()) + self.bias[tokens]
        return self.finish(logits) - normalisers[places]
