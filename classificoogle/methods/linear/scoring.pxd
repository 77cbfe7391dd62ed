cimport cython

from classificoogle.features.blocks.extraction cimport Extractor
from classificoogle.features.blocks.weighing cimport FeatureTable


@cython.final
cdef class Scorer:
    cdef FeatureTable _table
    cdef const float[:, :] _weights
    cdef list _intercepts

    @cython.locals(
        at=size_t, size=size_t, category=size_t, categories=size_t, first=size_t, second=size_t,
        third=size_t, fourth=size_t, column=size_t,
        value=double, a=double, b=double, c=double, d=double,
    )
    cpdef tuple score(self, Extractor page)
