cdef object _new


cpdef list rank(list categories, list values, top)
cpdef result_of(list categories, list values, top, reason, evidence, url, model)
