from cpython.unicode cimport PyUnicode_AsUCS4, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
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
    static inline int copy_of_16(const char *from, unsigned char *to, char stop) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)from), space = _mm_set1_epi8(' ');
        __m128i next = _mm_loadu_si128((const __m128i *)(from + 1));
        __m128i doubled = _mm_cmpeq_epi8(bytes, space) & _mm_cmpeq_epi8(next, space);
        __m128i other = _mm_cmplt_epi8(bytes, space) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8(stop));
        _mm_storeu_si128((__m128i *)to, bytes);
        return __builtin_ctz(_mm_movemask_epi8(doubled | other) | 1 << 16);
    }
    #else
    #define find_in_16(at, byte) (-1)
    #define copy_of_16(from, to, stop) 0
    #endif
    """
    int find_in_16(const char *at, unsigned char byte) nogil
    int copy_of_16(const char *source, unsigned char *target, char stop) nogil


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


cdef inline Py_ssize_t copy_ascii(
    bytes data, Py_ssize_t start, Py_ssize_t end, char stop, unsigned char[::1] to, Py_ssize_t at
) except -1:
    cdef Py_ssize_t copied = 0, step = 16, most = min(end, len(data) - 16) - start
    cdef const char *first = data
    if start < 0 or at + most + 16 > len(to):
        return 0
    cdef unsigned char *target = &to[at]
    while step == 16 and copied < most:
        step = copy_of_16(first + start + copied, target + copied, stop)
        copied += step
    return min(copied, end - start)


cdef inline uint64_t eight_bytes(bytes data, Py_ssize_t start) noexcept:
    cdef uint64_t number = 0
    cdef const char *first = data
    if 0 <= start <= len(data) - 8:
        memcpy(&number, first + start, 8)
    return number


cdef inline Py_ssize_t find_control(str text, size_t at) except -1:
    cdef size_t size = len(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef void *data = PyUnicode_DATA(text)
    while at < size and PyUnicode_READ(kind, data, at) >= 32:
        at += 1
    return min(at, size)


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


# Written so that the compiler makes a few vector instructions of each row.
cdef extern from *:
    """
    static inline void add_eights(
        float *sums, const short **rows, size_t first, const float *factors, size_t count
    ) {
        float totals[8];
        int wide[8];
        memcpy(totals, sums, sizeof totals);
        for (size_t row = 0; row < count; row++) {
            const short *numbers = rows[row] + first;
            float factor = factors[row];
            _Pragma("GCC unroll 1") for (int at = 0; at < 8; at++) wide[at] = numbers[at];
            _Pragma("GCC unroll 1") for (int at = 0; at < 8; at++) totals[at] += factor * wide[at];
        }
        memcpy(sums, totals, sizeof totals);
    }
    """
    void add_eights(float *sums, const short **rows, size_t first, float *factors, size_t count)


cdef inline int add_rows(
    const short[:, :] table, int[::1] rows, float[::1] factors, size_t size, float[::1] sums
) except -1:
    cdef size_t start = 0, count, at, first, height = table.shape[0], width = table.shape[1]
    # So many stay in the cache while eight of their columns at a time are summed in registers.
    cdef const short *some[64]
    if width % 8 or table.strides[1] != 2 or width > <size_t>len(sums):
        raise ValueError("rows of another shape")
    if size > <size_t>min(len(rows), len(factors)):
        raise IndexError("fewer rows than that")
    while start < size:
        count = min(size - start, <size_t>64)
        for at in range(count):
            if <size_t>rows[start + at] >= height:
                raise IndexError("no such row")
            some[at] = <const short *>(rows_of(table) + rows[start + at] * table.strides[0])
        for first in range(0, width, 8):
            add_eights(&sums[first], some, first, &factors[start], count)
        start += count
    return 0
