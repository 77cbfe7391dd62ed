cimport cython

cdef long CLOSES_P, FORMATTING, HEADING, HIDDEN, HOLDS_HTML, INLINE, LEAVES_FOREIGN, MARKER, RAW
cdef long SCOPE, SPECIAL, TABLE_PART, UNSTACKED, VOID, ENDED_BY_ITS_LIKE, SHIELDS_ITEM
cdef long BODY, BOLD, LINK, STRONG
cdef int SHOWN, UNSHOWN, INERT, IGNORED, INLINE_EDGE, BLOCK_EDGE


@cython.final
cdef class Tag:
    cdef str name
    cdef bytes encoded
    cdef long flags, zones
    cdef Py_ssize_t open_at
    cdef bint is_met


@cython.final
cdef class Element:
    cdef Tag tag
    cdef long zones
    cdef int visibility, same_at, scope_at, special_at, list_at, links, bolds, strongs
    cdef bint is_foreign


@cython.final
cdef class OpenElements:
    cdef Tag _a, _b, _strong, _p, _table, _template, _select, _li, _dd, _dt, _svg, _math, _ruby
    cdef Tag _form, _button, _ul, _ol
    cdef list _headings, _stack
    cdef Element top
    cdef Py_ssize_t _depth
    cdef int _links, _bolds, _strongs

    cdef int clear(self) except -1
    cdef long zones(self) except -1
    cdef int leave_foreign(self, Tag tag) except -1
    @cython.locals(is_stacked=bint, visibility=int)
    cdef int start(self, Tag tag, long zones, bint closes_itself, bint is_shadow_root) except -1
    @cython.locals(top=Element, depth=Py_ssize_t, least=Py_ssize_t)
    cdef int end(self, Tag tag) except -1
    @cython.locals(top=Element, depth=Py_ssize_t)
    cdef bint _make_room(self, Tag tag) except -1
    @cython.locals(outer=Element, element=Element, depth=Py_ssize_t)
    cdef int _open(self, Tag tag, long zones, int visibility) except -1
    @cython.locals(top=Element)
    cdef int _close(self, Py_ssize_t depth) except -1
    cdef bint _close_within(self, Py_ssize_t depth, Py_ssize_t least) except -1
    cdef int _count(self, Tag tag, int change) except -1
    cdef bint _is_in_table(self) except -1
    @cython.locals(heading=Tag, depth=Py_ssize_t)
    cdef Py_ssize_t _heading_at(self) except -1


cdef bint _ends_its_like(Tag tag, Tag open_tag) except -1
