"""The annotations of the arrays that kernels take. Kernels are compiled from them."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    """Declares a writable array in C order."""

    dtype: Any
    ndim: int = 1


#: Declare one as `Annotated[Records, Layout(ROUTE)]`.
Records = NDArray[Any]

FloatVector = Annotated[NDArray[np.float64], Layout(np.float64)]
FloatMatrix = Annotated[NDArray[np.float64], Layout(np.float64, 2)]
Float32Vector = Annotated[NDArray[np.float32], Layout(np.float32)]
Float32Matrix = Annotated[NDArray[np.float32], Layout(np.float32, 2)]
IntVector = Annotated[NDArray[np.int64], Layout(np.int64)]
IntMatrix = Annotated[NDArray[np.int64], Layout(np.int64, 2)]
Int32Vector = Annotated[NDArray[np.int32], Layout(np.int32)]
Int32Matrix = Annotated[NDArray[np.int32], Layout(np.int32, 2)]
BitsVector = Annotated[NDArray[np.uint64], Layout(np.uint64)]
#: Numbers of nodes or routes. They are unsigned, which spares the check for a negative index.
NodeVector = Annotated[NDArray[np.uint32], Layout(np.uint32)]
NodeMatrix = Annotated[NDArray[np.uint32], Layout(np.uint32, 2)]
