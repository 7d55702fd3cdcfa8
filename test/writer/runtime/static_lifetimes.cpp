// Traces from static constructors and destructors, on both sides of the tracer's life.
#include <shmtrace/shmtrace.hpp>

namespace {

constexpr shmtrace::Group kGroup{"life", 1};
extern shmtrace::Tracepoint<const char*> moment;

struct Witness {
  Witness(const char* at_start, const char* at_end) noexcept : at_end_(at_end) {
    SHMTRACE(moment, {}, at_start);
  }
  ~Witness() { SHMTRACE(moment, {}, at_end_); }
  const char* at_end_;
};

const Witness outside{"before the tracer", "after the tracer"};
const shmtrace::Tracer tracer{{.name = "lifetimes", .enable = "all"}};
const Witness inside{"before the tracepoint", "after the tracepoint"};
shmtrace::Tracepoint<const char*> moment{kGroup, "MOMENT", shmtrace::arg<const char*>("when")};

}  // namespace

int main() { SHMTRACE(moment, {}, "main"); }
