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


cdef inline Py_ssize_t find_control(str text, size_t at, size_t end) except -1:
    cdef size_t size = min(end, <size_t>len(text))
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


cdef inline const short *_row(const char *first, Py_ssize_t stride, int row) noexcept:
    return <const short *>(first + row * stride)


# GCC makes a second copy for processors with wider vectors. Both give the same sums.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    __attribute__((target_clones("avx2", "default"))) static inline void
    add_checked_rows(const char *, Py_ssize_t, size_t, int *, float *, size_t, float *);
    #endif
    """


cdef inline int add_rows(
    const short[:, :] table, int[::1] rows, float[::1] factors, size_t size, float[::1] sums
) except -1:
    cdef size_t at, height = table.shape[0], width = table.shape[1]
    if width % 8 or table.strides[1] != 2 or width > <size_t>len(sums):
        raise ValueError("rows of another shape")
    for at in range(size):
        if <size_t>rows[at] >= height or at >= <size_t>len(factors):
            raise IndexError("no such row")
    if size:
        _add_rows(rows_of(table), table.strides[0], width, &rows[0], &factors[0], size, &sums[0])
    return 0


cdef inline void _add_rows "add_checked_rows"(
    const char *first, Py_ssize_t stride, size_t width, int *places, float *by, size_t size,
    float *totals,
) noexcept:
    cdef size_t start, at, column
    cdef (const short *) a, b, c, d
    cdef float by_a, by_b, by_c, by_d
    # Four at a time, which spares most writes. The compiler makes vector instructions of it.
    for start in range(0, size - size % 4, 4):
        for at in range(start + 8, min(start + 12, size)):
            for column in range(0, width, 32):
                __builtin_prefetch(_row(first, stride, places[at]) + column)
        a, b = _row(first, stride, places[start]), _row(first, stride, places[start + 1])
        c, d = _row(first, stride, places[start + 2]), _row(first, stride, places[start + 3])
        by_a, by_b, by_c, by_d = by[start], by[start + 1], by[start + 2], by[start + 3]
        for column in range(width & ~7):
            totals[column] = (
                totals[column]
                + by_a * a[column] + by_b * b[column] + by_c * c[column] + by_d * d[column]
            )
    for at in range(size - size % 4, size):
        for column in range(width):
            totals[column] += by[at] * _row(first, stride, places[at])[column]
