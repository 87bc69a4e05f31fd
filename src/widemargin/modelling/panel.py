"""A linear model cut down to the columns that it uses, so that new data needs no others."""

from copy import copy
from dataclasses import replace

import numpy as np

from widemargin.arrays import Mask, Matrix
from widemargin.decision import LinearFunction
from widemargin.estimators.lq.base import LqClassifier
from widemargin.modelling.model import Model
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.readers.schema import Schema, TableSchema


def on_panel(model: Model, X: Matrix) -> Model:
    """The same model, which reads only the features that have weights and those that measure the depth.

    `X` is its training data. Only the Lq SVM has weights of exactly zero.
    """
    if not isinstance(model.estimator, LqClassifier) or model.scaler is None:
        return model
    is_used, correction = np.abs(model.estimator.coef_).max(axis=0) > 0, model.schema.correction
    if is_used.all() or not is_used.any():
        return model
    if correction:
        is_used |= np.isin(model.feature_names, list(correction.reference))
    schema, is_used = _narrowed(model.schema, is_used)
    if correction:
        exempt = [name for name in correction.exempt if name in schema.feature_names]
        schema = replace(schema, correction=replace(correction, exempt=exempt))

    estimator, old = copy(model.estimator), model.scaler
    estimator.function_ = LinearFunction(
        coef=estimator.coef_[:, is_used], intercept=estimator.function_.intercept
    )
    estimator.feature_importances_ = estimator.feature_importances_[is_used]
    estimator.selected_, estimator.n_features_in_ = estimator.selected_[is_used], int(is_used.sum())
    stays = is_used[old.clipped_]
    clipped = (np.cumsum(is_used) - 1)[old.clipped_[stays]]
    scaler = Scaler.of(
        old.fill_[is_used], old.offset_[is_used], old.scale_[is_used], clipped, old.limits_[:, stays]
    )
    ranges = Ranges.of(X[:, np.flatnonzero(is_used)], schema)
    return replace(model, estimator=estimator, schema=schema, scaler=scaler, ranges=ranges)


def _narrowed(schema: Schema, is_used: Mask) -> tuple[Schema, Mask]:
    """The schema of the used features, and which those are. A text column keeps all of its categories."""
    if not isinstance(schema, TableSchema):
        left_out = sorted([*schema.left_out, *schema.indices[~is_used].tolist()])
        return replace(schema, indices=schema.indices[is_used], left_out=left_out), is_used
    sizes = [1] * len(schema.numbers) + list(map(len, schema.categories.values()))
    owners = np.repeat(np.arange(len(sizes)), sizes)
    is_needed = np.bincount(owners, is_used, len(sizes)) > 0
    needed = {name for name, flag in zip(schema.columns, is_needed, strict=True) if flag}
    narrowed = replace(
        schema,
        numbers=[name for name in schema.numbers if name in needed],
        categories={name: values for name, values in schema.categories.items() if name in needed},
        left_out=sorted({*schema.left_out, *schema.columns} - needed),
    )
    return narrowed, is_needed[owners]
