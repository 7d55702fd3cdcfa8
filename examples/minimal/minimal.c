/* The least that a C program needs for ids, ages and latencies. Run it, then `shmtrace latency`. */
#include <shmtrace/shmtrace.h>

#include <stdio.h>

SHMTRACE_GROUP(jobs, "jobs", 0);
SHMTRACE_OBJECT_TYPE(job_type, "job", 'j');

SHMTRACE_DEFINE(job_start, jobs, "JOB_START", SHMTRACE_BEGINS(job_type));
SHMTRACE_DEFINE(job_done, jobs, "JOB_DONE", SHMTRACE_ENDS(job_type), SHMTRACE_I32(printed));

int main(void) {
  const struct shmtrace_options options = {.enable = "jobs"};
  if (shmtrace_start(&options) < 0) fprintf(stderr, "not tracing: %s\n", shmtrace_error());

  for (unsigned job = 1; job <= 5; ++job) {
    SHMTRACE(job_start, {.object = job});
    const int printed = printf("job %u\n", job);
    SHMTRACE(job_done, {.object = job}, printed);
  }
  fputs(shmtrace_notice(), stderr);
  shmtrace_stop();
  return 0;
}
