// The least that a C++ program needs for ids, ages and latencies. Run it, then `shmtrace latency`.
#include <shmtrace/shmtrace.hpp>

#include <cstdio>

namespace {

constexpr shmtrace::Group kJobs{"jobs", 0};
constexpr shmtrace::ObjectType kJob{"job", 'j'};

shmtrace::Tracepoint job_start{kJobs, "JOB_START", shmtrace::begins(kJob)};
shmtrace::Tracepoint job_done{kJobs, "JOB_DONE", shmtrace::ends(kJob),
                              shmtrace::arg<int>("printed")};

}  // namespace

int main() {
  const shmtrace::Tracer tracer{{.enable = "jobs"}};
  if (!tracer) std::fprintf(stderr, "not tracing: %s\n", tracer.error().c_str());

  for (unsigned job = 1; job <= 5; ++job) {
    SHMTRACE(job_start, {.object = job});
    const int printed = std::printf("job %u\n", job);
    SHMTRACE(job_done, {.object = job}, printed);
  }
  std::fputs(tracer.notice().c_str(), stderr);
}
