cimport cython
from libc cimport math

cdef double _SHORT


cpdef Py_ssize_t step_of(double strictness) except -1
cdef double _for_size(double likeness, double size, double usual) except? -1


@cython.final
cdef class Typicality:
    cdef double _usual_size
    cdef list _thresholds

    @cython.locals(least=double)
    cpdef reason(self, double likeness, double size, double strictness)
