"""Fits the map in use: ridge regression of reduced rank, from residual states to the target's later layers."""

from dataclasses import asdict

import torch
from torch import Tensor

from kvtransfer.engine.choice import Engine
from kvtransfer.maps.fitted import Fitted
from kvtransfer.maps.ridge import fitting_engine, product, require_rows, ridge_factor
from kvtransfer.maps.states import METHOD, Layout
from kvtransfer.progress import Progress, ignore_progress, track
from kvtransfer.recording import Recording

RIDGE = 0.5  # on features of unit variance; it is large because there are only about three rows to a feature
GAIN_ROWS = 1_024
GRAM_BLOCK = 1_024


def fit_states(source: Recording, target: Recording, *, progress: Progress = ignore_progress) -> Fitted:
    geometry, engine = target.model.geometry, fitting_engine(target.model)
    layout, width = Layout.of(source.model.geometry, geometry), max(geometry.hidden // 128, 1) * 64
    require_rows(source.row_count, 2 * width)
    layers = range(layout.own_layers + 1, geometry.layers)
    features = _features(source, target, layout)
    mean, deviation = _standardise(features)
    factor = ridge_factor(_covariance(features, engine, progress), RIDGE)

    def encoder_for(sketch: Tensor) -> Tensor:
        """Spans the ridge fit of the sketch's columns, and is orthonormal under the ridged covariance."""
        whitened = torch.linalg.solve_triangular(factor, product(features.T, sketch, engine), upper=False)
        encoder: Tensor = torch.linalg.solve_triangular(factor.T, torch.linalg.qr(whitened).Q, upper=True)
        return encoder

    # One step of subspace iteration finds the directions that predict most of all the layers together.
    starts = torch.arange(width).tensor_split(len(layers))
    sketch = torch.cat([_standard_rows(target, layer)[:, s] for layer, s in zip(layers, starts, strict=True)], dim=1)
    code = product(features, encoder_for(sketch), engine)
    sketch.zero_()
    for layer in track(layers, "Fitting the bottleneck", progress):
        wanted = _standard_rows(target, layer)
        sketch += product(wanted, product(code.T, wanted, engine).T, engine)
    encoder = encoder_for(sketch)
    code = product(features, encoder, engine)

    tensors = {"mean": mean, "deviation": deviation, "encoder": encoder.T}
    for layer in track(layers, "Fitting the layers", progress):
        tensors[f"{layer}.weight"], tensors[f"{layer}.bias"] = _fit_layer(target, layer, code, engine)
    return Fitted(METHOD, asdict(layout), tensors)


def _features(source: Recording, target: Recording, layout: Layout) -> Tensor:
    """In the order in which the mapper lays them out."""

    def previous(recording: Recording, layer: int) -> Tensor:
        return torch.cat([torch.cat([rows[:1], rows[:-1]]) for rows in recording.sequences(layer)]).float()

    own = [target.rows(layout.own_layers), previous(target, layout.own_layers)]
    return torch.cat([*own, *map(source.rows, layout.source_layers), previous(source, layout.previous_layer)], dim=1)


def _standardise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """In place. Returns the mean and deviation, as the mapper's file will round them."""
    mean = rows.mean(0).half().float()
    deviation = (rows.sub_(mean)[::8].square().mean(0).sqrt() + 1e-4).half().float()
    rows.div_(deviation)
    return mean, deviation


def _standard_rows(recording: Recording, layer: int) -> Tensor:
    _standardise(rows := recording.rows(layer))
    return rows


def _covariance(features: Tensor, engine: Engine, progress: Progress) -> Tensor:
    """Only the lower triangle, which is all that a Cholesky factor reads."""
    columns = features.T.contiguous()
    covariance = torch.zeros(len(columns), len(columns))
    for start in track(range(0, len(columns), GRAM_BLOCK), "Fitting the features", progress):
        block = slice(start, start + GRAM_BLOCK)
        covariance[start:, block] = product(columns[start:], columns[block].T, engine)
    return covariance.div_(len(features))


def _fit_layer(target: Recording, layer: int, code: Tensor, engine: Engine) -> tuple[Tensor, Tensor]:
    """The weight and bias that take the code to a layer's keys and values."""
    decoder, wanted = target.model.decoder, target.rows(layer)
    mean, deviation = _standardise(wanted)
    to_state = product(code.T, wanted, engine) / len(code) * deviation
    offset = decoder.project(layer, torch.zeros(1, len(mean)))
    weight = decoder.project(layer, to_state) - offset

    # Regression shrinks what it predicts, which flattens attention, so each head gets its true spread back.
    sample = slice(None, None, max(len(code) // GAIN_ROWS, 1))
    true, predicted = (
        rows.square().sum(0).view(-1, decoder.geometry.head_dim).sum(1)
        for rows in (decoder.project(layer, wanted[sample] * deviation) - offset, product(code[sample], weight, engine))
    )
    gain = (true / predicted.clamp_min(1e-12)).sqrt().clamp(1, 2).repeat_interleave(decoder.geometry.head_dim)
    return (weight * gain).T, decoder.project(layer, mean[None])[0]
