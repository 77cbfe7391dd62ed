from cpython.unicode cimport PyUnicode_AsUCS4
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy


cdef inline Py_ssize_t find_byte(bytes data, unsigned char byte, Py_ssize_t start) noexcept:
    cdef Py_ssize_t size = len(data)
    cdef const char *first = data
    if start < 0 or start >= size:
        return size
    cdef const char *found = <const char *>memchr(first + start, byte, size - start)
    return found - first if found else size


cdef inline uint64_t eight_bytes(bytes data, Py_ssize_t start) noexcept:
    cdef uint64_t number = 0
    cdef const char *first = data
    if 0 <= start <= len(data) - 8:
        memcpy(&number, first + start, 8)
    return number


cdef inline int copy_codes(str text, unsigned int[::1] codes) except -1:
    PyUnicode_AsUCS4(text, <Py_UCS4 *>&codes[0], len(codes), 0)
    return 0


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
