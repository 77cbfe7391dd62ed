from libc.string cimport memchr


cdef inline Py_ssize_t find_byte(bytes data, unsigned char byte, Py_ssize_t start) noexcept:
    cdef Py_ssize_t size = len(data)
    cdef const char *first = data
    if start < 0 or start >= size:
        return size
    cdef const char *found = <const char *>memchr(first + start, byte, size - start)
    return found - first if found else size


cdef extern from *:
    """
    #if !defined(__GNUC__)
    #define __builtin_prefetch(address)
    #endif
    #define data_of(view) ((view).data)
    """
    void __builtin_prefetch(const void *address) nogil
    char *data_of(const unsigned int[:] view)


cdef inline void prefetch(const unsigned int[:] numbers, size_t index) noexcept:
    __builtin_prefetch(<const void *>(<size_t>data_of(numbers) + index * numbers.strides[0]))
