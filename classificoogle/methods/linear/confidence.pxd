cimport cython
from libc cimport math

from classificoogle.features.blocks.extraction cimport Extractor
from classificoogle.methods.linear.centroids cimport Centroids
from classificoogle.methods.typicality cimport Typicality, step_of


@cython.locals(
    at=Py_ssize_t, best=Py_ssize_t, chances=list, score=double, offset=double, logit=double,
    top=double, total=double, factor=double, odds=double,
)
cdef tuple _chances(list scores, double sharpness, list offsets, double gain, double damping)
@cython.locals(
    at=Py_ssize_t, best=Py_ssize_t, chances=list, score=double, mean=double, slope=double,
    offset=double, logit=double, first=double, second=double, chance=double, top=double,
)
cdef tuple _own_chances(list scores, list means, list slopes, list offsets, double rivalry)
@cython.locals(at=Py_ssize_t, others=list, chance=double, least=double)
cdef list _chosen(list chances, Py_ssize_t best, list thresholds)
@cython.locals(at=Py_ssize_t, first=double, second=double, chance=double)
cpdef double margin_of(list chances, Py_ssize_t best, bint multi_label) except? -1
cpdef double strength_of(double score, double share, double cap) except? -1
cpdef double least_margin(double strictness)


@cython.final
cdef class Thresholds:
    cdef readonly list strengths, familiarities, on_topic

    @cython.locals(known=double, on_topic=double, strong=double)
    cpdef reason(self, double margin, double strength, double familiarity, double strictness)


@cython.final
cdef class Confidence:
    cdef list _views, _shares
    cdef double _share_cap
    cdef bint _multi_label
    cdef readonly bint by_levels
    cdef Typicality _typicality
    cdef Centroids _centroids

    cpdef tuple assess(
        self, Extractor page, Py_ssize_t view, list scores, double familiarity, double strictness
    )
    @cython.locals(thresholds=Thresholds)
    cdef tuple _by_scores(self, Py_ssize_t view, list scores, double familiarity, double strictness)
