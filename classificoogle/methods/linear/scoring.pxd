cimport cython

from classificoogle.features.blocks.extraction cimport Extractor
from classificoogle.features.blocks.weighing cimport FeatureTable, familiarity


@cython.final
cdef class Scorer:
    cdef FeatureTable _table
    cdef const float[:, :] _weights
    cdef list _intercepts

    @cython.locals(
        at=Py_ssize_t, category=Py_ssize_t, first=Py_ssize_t, second=Py_ssize_t, third=Py_ssize_t,
        fourth=Py_ssize_t, column=Py_ssize_t, value=double, a=double, b=double, c=double, d=double,
    )
    cpdef tuple score(self, Extractor page)
