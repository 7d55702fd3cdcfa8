/* Loops over macro arguments, for the C macros. Not public API. */
#pragma once

#define SHMTRACE_PASTE_NOW(a, b) a##b
#define SHMTRACE_PASTE(a, b) SHMTRACE_PASTE_NOW(a, b)
#define SHMTRACE_QUOTE(...) #__VA_ARGS__
#define SHMTRACE_UNWRAP(...) __VA_ARGS__
#define SHMTRACE_FIRST(first, ...) first
#define SHMTRACE_CALL(macro, ...) macro(__VA_ARGS__)

/* The number of arguments after the first, which C11 needs because a list may not be empty. */
#define SHMTRACE_TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define SHMTRACE_COUNT_REST(...) SHMTRACE_TENTH(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, unused)

/* `one` for a single argument, and `m` for up to 24. */
#define SHMTRACE_25TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, \
                      ...)                                                                       \
  y
#define SHMTRACE_BY_COUNT(one, m, ...)                                                            \
  SHMTRACE_25TH(__VA_ARGS__, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, \
                one, unused)

/* Expands m(index, item) for each argument after the first. */
#define SHMTRACE_EACH(m, ...) \
  SHMTRACE_PASTE(SHMTRACE_EACH_, SHMTRACE_COUNT_REST(__VA_ARGS__))(m, __VA_ARGS__)
#define SHMTRACE_EACH_0(m, z)
#define SHMTRACE_EACH_1(m, z, a) m(0, a)
#define SHMTRACE_EACH_2(m, z, a, b) m(0, a) m(1, b)
#define SHMTRACE_EACH_3(m, z, a, b, c) SHMTRACE_EACH_2(m, z, a, b) m(2, c)
#define SHMTRACE_EACH_4(m, z, a, b, c, d) SHMTRACE_EACH_3(m, z, a, b, c) m(3, d)
#define SHMTRACE_EACH_5(m, z, a, b, c, d, e) SHMTRACE_EACH_4(m, z, a, b, c, d) m(4, e)
#define SHMTRACE_EACH_6(m, z, a, b, c, d, e, f) SHMTRACE_EACH_5(m, z, a, b, c, d, e) m(5, f)
#define SHMTRACE_EACH_7(m, z, a, b, c, d, e, f, g) SHMTRACE_EACH_6(m, z, a, b, c, d, e, f) m(6, g)
#define SHMTRACE_EACH_8(m, z, a, b, c, d, e, f, g, h) \
  SHMTRACE_EACH_7(m, z, a, b, c, d, e, f, g) m(7, h)

/* The address of each argument, then a null pointer. */
#define SHMTRACE_ADDRESS(index, type) &(type),
#define SHMTRACE_ADDRESSES(...) SHMTRACE_EACH(SHMTRACE_ADDRESS, unused, __VA_ARGS__) SHMTRACE_NULL

#define SHMTRACE_PLAIN_ARG(c_type, type, name) \
  (c_type, _##type, name, SHMTRACE_NULL, 0, SHMTRACE_NULL)
