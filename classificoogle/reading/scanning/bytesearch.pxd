from libc.string cimport memchr


cdef inline Py_ssize_t find_byte(bytes data, unsigned char byte, Py_ssize_t start) noexcept:
    cdef Py_ssize_t size = len(data)
    cdef const char *first = data
    if start < 0 or start >= size:
        return size
    cdef const char *found = <const char *>memchr(first + start, byte, size - start)
    return found - first if found else size
