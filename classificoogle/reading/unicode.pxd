cimport cython


cpdef bint has_words(str text) except -1
cpdef str composed(str text)
@cython.locals(code=cython.uint)
cdef bint _may_compose(str text) except -1
