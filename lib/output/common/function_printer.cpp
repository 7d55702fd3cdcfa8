// Calls in a dump: each entry with its caller, as ftrace's function tracer has it, and each exit.
#include <unordered_map>

#include "output/common/event_printer.hpp"
#include "symbols/symbols.hpp"

namespace shmtrace::output {
namespace {

using model::Event;

class FunctionPrinter : public EventPrinter {
 public:
  FunctionPrinter(const core::Reader& reader, std::uint32_t process)
      : reader_(reader), symbols_(reader.schema().info_of(process), reader.source().problems()) {}

  void append_text(const Event& event, Buffer& out) override {
    out.append(names_of(event.number(0), false).text);
    if (event.kind == model::Kind::function_entry) {
      out.append(" <-");
      out.append(names_of(event.number(1), true).text);
      return;
    }
    char* at = put(out.reserve(64), " returns");
    if (has_duration(event)) at = put_microseconds(put(at, "  time:  "), duration_ns(event));
    out.commit(at);
  }

  void append_json(const Event& event, Buffer& out) override {
    const bool is_entry = event.kind == model::Kind::function_entry;
    out.append(is_entry ? R"(,"name":"FUNCTION_ENTRY")" : R"(,"name":"FUNCTION_EXIT")");
    out.append(R"(,"group":"function","function":)");
    out.append(names_of(event.number(0), false).json);
    if (is_entry) {
      out.append(R"(,"caller":)");
      out.append(names_of(event.number(1), true).json);
    }
    char* at = put_unsigned(put(out.reserve(64), R"(,"depth":)"), event.owner);
    if (!is_entry && has_duration(event)) {
      at = put_unsigned(put(at, R"(,"duration_ns":)"), duration_ns(event));
    }
    out.commit(at);
  }

 private:
  struct Names {
    std::string text;
    std::string json;
  };

  static bool has_duration(const Event& exit) noexcept { return exit.number(1) <= exit.tsc; }
  [[nodiscard]] std::uint64_t duration_ns(const Event& exit) const noexcept {
    return reader_.scale().ns(exit.number(1));
  }

  const Names& names_of(abi::Location location, bool is_caller) {
    constexpr std::size_t kMostCached = 1 << 16;
    auto& cache = is_caller ? callers_ : functions_;
    if (const auto found = cache.find(location); found != cache.end()) return found->second;
    if (cache.size() == kMostCached) cache.clear();
    const std::string name = is_caller ? symbols_.caller_name(location) : symbols_.name(location);
    return cache[location] = {escaped(name), json_string(name)};
  }

  const core::Reader& reader_;
  symbols::Symbols symbols_;
  std::unordered_map<abi::Location, Names> functions_;
  std::unordered_map<abi::Location, Names> callers_;
};

}  // namespace

std::unique_ptr<EventPrinter> make_function_printer(const core::Reader& reader,
                                                    std::uint32_t process) {
  return std::make_unique<FunctionPrinter>(reader, process);
}

}  // namespace shmtrace::output
