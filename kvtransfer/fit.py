"""Fits the published map: choose source layers by R², then ridge regression in content space."""

import torch
from torch import Tensor

from kvtransfer.errors import MapperError
from kvtransfer.mapper import PARTS, RidgeMapper, pair_identity
from kvtransfer.model import LanguageModel
from kvtransfer.recording import Progress, Recording, ignore_progress

ROWS_PER_FEATURE = 4
# Ranking tries every pair of layers, so it uses a sample of the rows; the fit itself uses them all.
RANKING_ROWS_PER_FEATURE = 16


def fit_mapper(
    source: LanguageModel,
    target: LanguageModel,
    recording: Recording,
    *,
    source_layers: int = 4,
    ridge: float = 0.01,
    progress: Progress = ignore_progress,
) -> RidgeMapper:
    for model in (source, target):
        if not model.is_mappable:
            raise MapperError(f"{model.name} uses sliding-window attention, so its cache cannot be mapped.")
    source_layers = min(source_layers, source.geometry.layers)
    row_count = len(recording.rows("source", "keys", 0)) if recording.files else 0
    needed = ROWS_PER_FEATURE * source_layers * source.geometry.width
    if row_count < needed:
        raise MapperError(f"The fit needs {needed:,} tokens of calibration text and has {row_count:,}. Give it more.")

    step = max(1, row_count // (RANKING_ROWS_PER_FEATURE * source.geometry.width))
    bases = {
        part: [_whiten(recording.rows("source", part, i)[::step], ridge) for i in range(source.geometry.layers)]
        for part in PARTS
    }
    chosen_layers, tensors = [], {}
    for layer in range(target.geometry.layers):
        progress("Fitting layers", layer, target.geometry.layers)
        wanted = {part: recording.rows("target", part, layer) for part in PARTS}
        fits = [_r_squared(bases[part], wanted[part][::step], target.geometry.kv_heads) for part in PARTS]
        chosen = sorted(torch.stack(fits).mean(0).topk(source_layers).indices.tolist())
        chosen_layers.append(chosen)
        for part in PARTS:
            features = torch.cat([recording.rows("source", part, i) for i in chosen], dim=1)
            weight, bias = solve_ridge(features, wanted[part], ridge)
            tensors[f"{part}.{layer}.weight"], tensors[f"{part}.{layer}.bias"] = weight, bias
    progress("Fitting layers", target.geometry.layers, target.geometry.layers)
    return RidgeMapper(pair_identity(source, target), chosen_layers, tensors)


def solve_ridge(features: Tensor, wanted: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """Solve (XᵀX/N + ridge·I)W = XᵀY/N on centred rows, and return W with the bias that undoes the centring."""
    feature_mean, wanted_mean = features.double().mean(0), wanted.double().mean(0)
    centred = features.double() - feature_mean
    weight = torch.linalg.solve(_covariance(centred, ridge), centred.T @ (wanted - wanted_mean) / len(centred))
    return weight.float(), (wanted_mean - feature_mean @ weight).float()


def _covariance(centred: Tensor, ridge: float) -> Tensor:
    return centred.T @ centred / len(centred) + ridge * torch.eye(centred.shape[1], dtype=centred.dtype)


def _whiten(rows: Tensor, ridge: float) -> Tensor:
    """Rows B for which ‖BᵀY‖² is the variance of Y that a ridge fit on `rows` explains."""
    centred = (rows - rows.mean(0)).double()
    factor = torch.linalg.cholesky(_covariance(centred, ridge) * len(centred))
    whitened: Tensor = torch.linalg.solve_triangular(factor, centred.T, upper=False).T
    return whitened.float()


def _r_squared(bases: list[Tensor], wanted: Tensor, heads: int) -> Tensor:
    """For each source layer, its R² alone on one target layer, averaged over that layer's heads."""

    def per_head(rows: Tensor) -> Tensor:
        return rows.square().sum(0).view(heads, -1).sum(1)

    centred = wanted - wanted.mean(0)
    variance = per_head(centred).clamp_min(1e-12)
    return torch.stack([(per_head(basis.T @ centred) / variance).mean() for basis in bases])
