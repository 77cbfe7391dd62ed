cimport cython

from classificoogle.features.blocks.extraction cimport Extractor
from classificoogle.features.blocks.weighing cimport FeatureTable
from classificoogle.runtime cimport intrinsics


@cython.final
cdef class Scorer:
    cdef FeatureTable _table
    cdef const short[:, :] _steps
    cdef double _step
    cdef list _intercepts

    @cython.locals(size=size_t, category=Py_ssize_t, intercept=double, scores=list)
    cpdef tuple score(self, Extractor page)
