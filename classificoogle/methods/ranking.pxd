cimport cython

cdef object _new


cpdef list rank(list categories, list values, top)
cpdef result_of(list categories, list values, top, reason, evidence, url, model)
@cython.locals(at=Py_ssize_t, best=Py_ssize_t, value=double, highest=double)
cdef Py_ssize_t _place_of_best(list values) except -1
