/* Steers itself through the C calls. Of the ticks, those from 100 on must not be shown. */
#include <errno.h>
#include <shmtrace/shmtrace.h>
#include <stdio.h>
#include <string.h>

SHMTRACE_GROUP(net, "net", 4);
SHMTRACE_DEFINE(tick, net, "TICK", SHMTRACE_NO_OBJECT, SHMTRACE_U32(n));

static int failures;

static void expect(int holds, int line) {
  if (holds) return;
  ++failures;
  printf("line %d: %s\n", line, shmtrace_error());
}
#define EXPECT(condition) expect(condition, __LINE__)

static void write_tick(uint32_t n) { SHMTRACE(tick, {0}, n); }

int main(void) {
  EXPECT(shmtrace_enable("net") == -ESRCH);
  EXPECT(shmtrace_start(NULL) == 0 && shmtrace_attach_thread(1) == 0);
  EXPECT(shmtrace_enable("nett") == -EINVAL && strstr(shmtrace_error(), "\"net\"?") != NULL);
  EXPECT(shmtrace_enable(NULL) == -EINVAL);
  EXPECT(shmtrace_enable_future("net,later") == 0);
  write_tick(100);
  EXPECT(shmtrace_clear() == 0);
  write_tick(1);
  EXPECT(shmtrace_disable("TICK") == 0);
  write_tick(101);
  EXPECT(shmtrace_enable("TICK") == 0 && shmtrace_off() == 0);
  write_tick(102);
  EXPECT(shmtrace_on() == 0 && shmtrace_cpumask("0x1") == 0);
  write_tick(103);
  EXPECT(shmtrace_cpumask("0x2") == 0 && shmtrace_filter("net", "n < 100") == 0);
  write_tick(104);
  write_tick(2);
  EXPECT(shmtrace_filter("net", NULL) == 0 && shmtrace_mark("from C") == 0);
  EXPECT(shmtrace_trigger("TICK", "traceoff if n == 3") == 0);
  write_tick(3);
  write_tick(105);
  shmtrace_stop();
  return failures;
}
