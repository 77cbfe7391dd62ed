cimport cython
from libc cimport math


@cython.locals(
    at=Py_ssize_t, best=Py_ssize_t, chances=list, score=double, offset=double, logit=double,
    top=double, total=double, factor=double, odds=double,
)
cdef tuple _chances(list scores, double sharpness, list offsets, double gain, double damping)
cpdef double least_margin(double strictness)
