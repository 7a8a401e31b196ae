"""NetCDF's conventions for packed values and gaps, which h5py leaves to its caller."""

from typing import Any

import numpy as np

from ._abi import Error
from ._convert import Array, masked

_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_GAPS = ("_FillValue", "missing_value")


def unpacked(key: str, stored: Any) -> Any:
    """`stored`, or if its attributes say that it is packed or has gaps, a stand-in for it."""
    dtype = getattr(stored, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "iuf":
        return stored
    attributes = getattr(stored, "attrs", {})
    found = {name: attributes[name] for name in _PACKING + _GAPS if name in attributes}
    # xarray has unpacked what is in `encoding`, and put NaN in the gaps.
    decoded = getattr(stored, "encoding", {})
    nan_is_gap = dtype.kind == "f" and isinstance(decoded, dict) and any(
        not np.isnan(decoded[name]).all() for name in _GAPS if decoded.get(name) is not None)
    return _Unpacked(key, stored, found, nan_is_gap) if found or nan_is_gap else stored


class _Unpacked:
    """Gives slices as masked arrays. A fill value of NaN stays a value, since a run may be NaN."""

    def __init__(self, key: str, stored: Any, attributes: dict[str, Any], nan_is_gap: bool) -> None:
        self._stored, self._nan_is_gap = stored, nan_is_gap
        self.shape = stored.shape
        is_unsigned = str(attributes.pop("_Unsigned", "")).lower() in ("true", "b'true'")
        self._raw = np.dtype(stored.dtype.str.replace("i", "u") if is_unsigned else stored.dtype)
        numbers = {name: np.ravel(value) for name, value in attributes.items()}
        for name, values in numbers.items():
            if values.dtype.kind not in "iuf" or (name in _PACKING and values.size != 1):
                raise Error(f"the {name} of {key} is {attributes[name]!r:.60}, not a number; "
                            "unpack the array yourself")
        self._gaps = [gap for name in _GAPS for gap in numbers.pop(name, ())]
        if stored.dtype.kind == "f":
            self._gaps = list(np.array(self._gaps, stored.dtype))
        self._scale, self._offset = numbers.get("scale_factor"), numbers.get("add_offset")
        self.dtype = (np.result_type(self._raw, np.float32, *numbers.values()) if numbers
                      else self._raw)

    def __getitem__(self, index: Any) -> Array:
        stored = np.asarray(self._stored[index])
        gaps = np.isin(stored, self._gaps)
        if self._nan_is_gap:
            gaps |= np.isnan(stored)
        values = stored.astype(self._raw).astype(self.dtype, copy=False)
        if self._scale is not None:
            values *= self._scale[0]
        if self._offset is not None:
            values += self._offset[0]
        return masked(values, gaps) if gaps.any() else values
