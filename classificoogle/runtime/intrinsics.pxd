from cpython.unicode cimport PyUnicode_AsUCS4
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memchr, memcpy


cdef extern from "<stdint.h>":
    const uint32_t LOW_32 "UINT32_MAX"
    const uint64_t LOW_64 "UINT64_MAX"


# Most searches end within a few bytes, sooner than a call of memchr would begin.
cdef extern from *:
    """
    #if defined(__SSE2__) && defined(__GNUC__)
    #include <emmintrin.h>
    static inline int find_in_16(const char *at, unsigned char byte) {
        __m128i same = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(byte));
        return __builtin_ffs(_mm_movemask_epi8(same)) - 1;
    }
    #else
    #define find_in_16(at, byte) (-1)
    #endif
    """
    int find_in_16(const char *at, unsigned char byte) nogil


cdef inline Py_ssize_t find_byte(bytes data, unsigned char byte, Py_ssize_t start) noexcept:
    cdef Py_ssize_t size = len(data)
    cdef const char *first = data
    if start < 0 or start >= size:
        return size
    cdef int near = find_in_16(first + start, byte) if size - start >= 16 else -1
    if near >= 0:
        return start + near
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
    char *rows_of "data_of"(const short[:, :] view)
    char *cells_of "data_of"(const unsigned char[:, :] view)


cdef inline void prefetch(const unsigned int[:] numbers, size_t index) noexcept:
    __builtin_prefetch(<const void *>(<size_t>data_of(numbers) + index * numbers.strides[0]))


cdef inline void prefetch_cell(const unsigned char[:, :] table, size_t row, size_t column) noexcept:
    cdef size_t offset = row * table.strides[0] + column * table.strides[1]
    __builtin_prefetch(<const void *>(<size_t>cells_of(table) + offset))


cdef inline int add_rows(
    const short[:, :] table, int[::1] rows, float[::1] factors, size_t size, float[::1] sums
) except -1:
    cdef size_t at, place, first, height = table.shape[0], width = table.shape[1]
    cdef Py_ssize_t stride = table.strides[0]
    cdef const short *row
    cdef float factor
    if width % 8 or table.strides[1] != 2 or width > <size_t>len(sums):
        raise ValueError("rows of another shape")
    cdef float *totals = &sums[0]
    for at in range(size):
        if <size_t>rows[at] >= height:
            raise IndexError("no such row")
        row, factor = <const short *>(rows_of(table) + rows[at] * stride), factors[at]
        for first in range(0, width, 8):
            for place in range(8):  # The compiler makes a few vector instructions of this.
                totals[first + place] += factor * row[first + place]
    return 0
