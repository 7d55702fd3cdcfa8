// Kernel events in a dump: the task, and the fields as ftrace spells them.
#include <fmt/format.h>

#include "output/common/event_printer.hpp"
#include "output/common/formatter.hpp"
#include "output/common/values.hpp"

namespace shmtrace::output {
namespace {

class KernelPrinter : public EventPrinter {
 public:
  explicit KernelPrinter(const core::Reader& reader) : reader_(reader) {}

  void append_text(const model::Event& event, Buffer& out) override {
    constexpr std::size_t kTaskColumns = 23;
    const Layout& layout = layouts_.get(*event.tracepoint, make_layout);
    model::ArgumentReader in(event.arguments());
    char* task = put(reserve(layout, event, out), layout.text_name);
    char* at = put_unsigned(put(put_escaped(task, in.text()), "-"), event.owner);
    at = pad(at, task + kTaskColumns);
    if (event.id) at = put(put_id(put(at, "id: "), reader_.schema(), event.id), " ");
    if (event.has_age())
      at = put(put_microseconds(put(at, "time: "), reader_.scale().ns(event.age_ticks())), " ");
    if (!event.has_arguments()) return out.commit(put(at, "[ARGUMENTS LOST]"));
    for (std::size_t i = 0; i < layout.labels.size(); ++i) {
      at = put_text_value(put(at, layout.labels[i]), event.tracepoint->arguments[i + 1], in);
    }
    out.commit(event.is_truncated ? put(at, " [STRING CUT]") : at);
  }

  void append_json(const model::Event& event, Buffer& out) override {
    const Layout& layout = layouts_.get(*event.tracepoint, make_layout);
    model::ArgumentReader in(event.arguments());
    char* at = put_unsigned(put(reserve(layout, event, out), ",\"tid\":"), event.owner);
    at = put(put_json_string(put(at, ",\"task\":"), in.text()), layout.json_name);
    if (event.id) at = put(put_id(put(at, R"(,"id":")"), reader_.schema(), event.id), "\"");
    if (event.has_age())
      at = put_unsigned(put(at, ",\"age_ns\":"), reader_.scale().ns(event.age_ticks()));
    if (!event.has_arguments()) return out.commit(put(at, ",\"args_lost\":true"));
    for (std::size_t i = 0; i < layout.keys.size(); ++i) {
      at = put_json_value(put(at, layout.keys[i]), event.tracepoint->arguments[i + 1], in);
    }
    if (!layout.keys.empty()) *at++ = '}';
    out.commit(event.is_truncated ? put(at, ",\"truncated\":true") : at);
  }

 private:
  /// The labels and keys leave out the first argument, which is the task's name.
  struct Layout {
    Piece text_name;
    Piece json_name;
    std::size_t most_bytes;
    std::vector<Piece> labels = {};
    std::vector<Piece> keys = {};
  };

  static Layout make_layout(const model::Tracepoint& tracepoint) {
    Layout layout{{fmt::format("{:<24} ", escaped(tracepoint.name))},
                  {fmt::format(R"(,"name":{},"group":{})", json_string(tracepoint.name),
                               json_string(tracepoint.group))},
                  most_name_bytes(tracepoint)};
    for (std::size_t i = 1; i < tracepoint.arguments.size(); ++i) {
      const std::string& name = tracepoint.arguments[i].name;
      layout.labels.emplace_back((i == 1 ? "" : " ") + escaped(name) + "=");
      layout.keys.emplace_back((i == 1 ? ",\"args\":{" : ",") + json_string(name) + ":");
    }
    return layout;
  }

  static char* reserve(const Layout& layout, const model::Event& event, Buffer& out) {
    constexpr std::size_t kPunctuationBytes = 256;
    return out.reserve(kPunctuationBytes + layout.most_bytes + most_value_bytes(event));
  }

  const core::Reader& reader_;
  Prepared<Layout> layouts_;
};

}  // namespace

std::unique_ptr<EventPrinter> make_kernel_printer(const core::Reader& reader) {
  return std::make_unique<KernelPrinter>(reader);
}

}  // namespace shmtrace::output
