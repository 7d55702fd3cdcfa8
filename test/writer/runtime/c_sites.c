#include "c_sites.h"

#include <setjmp.h>
#include <shmtrace/shmtrace.h>

#define OWN_FRAME __attribute__((noinline))

SHMTRACE_GROUP(in_c, "sites_in_c", 11);

static jmp_buf resume;

void write_sites_from_c(void) {
  SHMTRACE_SCOPE(in_c, __func__);
  SHMTRACE_GAUGE(in_c, "credit", {0}, -3);
  SHMTRACE_GAUGE(in_c, "credit", {0}, UINT64_MAX);
  SHMTRACE_GAUGE(in_c, "credit", {0}, 0.5);
  SHMTRACE_LOG(in_c, "%s has %hhu of %lld, %.2f", "queue", (unsigned char)200, -5LL, 0.126);
}

OWN_FRAME static void jump(void) { longjmp(resume, 1); }

OWN_FRAME static void leave(void) {
  SHMTRACE_SCOPE(in_c, "left");
  jump();
}

OWN_FRAME static void later(void) { SHMTRACE_SCOPE(in_c, "later"); }

/* It leaves the frame that was left untouched, below which `later` then runs. */
OWN_FRAME static void deeper(void) {
  volatile char untouched[8192];
  untouched[0] = 0;
  later();
  untouched[1] = untouched[0];
}

void leave_scope_from_c(enum later_place place) {
  if (setjmp(resume) == 0) {
    if (place != LATER_IN_SAME_FRAME) leave();
    SHMTRACE_SCOPE(in_c, "left");
    jump();
  }
  place == LATER_DEEPER ? deeper() : later();
}

void leave_nested_scope_from_c(enum later_place place) {
  SHMTRACE_SCOPE(in_c, "outer");
  leave_scope_from_c(place);
}

void log_unterminated_from_c(char* text) {
  SHMTRACE_LOG(in_c, "%p %.2s %.*s", text, text, 2, text);
}
