// The dump as text, in SPDK's columns.
#include <fmt/format.h>

#include "model/log_text.hpp"
#include "model/number_names.hpp"
#include "output/common/event_printer.hpp"
#include "output/common/formatter.hpp"
#include "output/common/values.hpp"
#include "output/text/events.hpp"

namespace shmtrace::output {
namespace {

using model::Event;
using model::Kind;

constexpr std::size_t kTextFixedBytes = 320;
constexpr std::size_t kLabelWidth = 7;
constexpr std::size_t kValueWidth = 17;
constexpr std::size_t kOwnerIdWidth = 3;

/// Moves the text from `start` to `end` to the right of a column, if it is narrower.
char* align_right(char* start, char* end, std::size_t width) noexcept {
  const auto length = static_cast<std::size_t>(end - start);
  if (length >= width) return end;
  std::array<char, 16> text{};
  std::memcpy(text.data(), start, text.size());
  std::memset(start, ' ', text.size());
  std::memcpy(start + width - length, text.data(), text.size());
  return start + width;
}

/// Right-aligned in six columns. Sizes vary from line to line, so this does not branch on them.
char* put_size(char* at, std::uint64_t size) noexcept {
  using namespace detail;
  if (size >= 1'000'000) [[unlikely]] {
    return put_unsigned(at, size);
  }
  const std::uint64_t digits = spread_decimal(size) >> 16;
  const std::uint64_t leading = (std::uint64_t{1} << (std::countr_zero(digits) & 56)) - 1;
  return put_word(at, (digits | kZeros) ^ (leading & 0x1010101010101010), 6);  // '0' ^ 0x10 is ' '.
}

std::string label_for(const std::string& name) {
  const std::string label = escaped(name) + ":";
  return label.size() > kLabelWidth ? label + " " : fmt::format("{:<{}}", label, kLabelWidth);
}

class TextFormatter : public Formatter {
 public:
  TextFormatter(const core::Reader& reader, const DumpOptions& options)
      : reader_(reader), options_(options), owners_versions_(reader.schema().process_count()) {}

  [[gnu::flatten]] void format(const model::Batch& batch, Carry carry, Buffer& out,
                               Buffer& /*aside*/) override {
    for (std::uint32_t process = 0; process < owners_versions_.size(); ++process) {
      if (owners_versions_[process] != reader_.schema().info_of(process).owners.version())
        measure_owners(process);
    }
    const model::TimeScale scale = reader_.scale();
    std::uint64_t base = options_.shows_deltas ? carry.previous_tsc : scale.origin();
    for (const Event& event : batch.events) {
      if (!event.is_selected) continue;
      const Layout& layout = layouts_.get(*event.tracepoint, make_layout);
      const Piece& prefix = prefixes_.get(
          *event.thread, [&](const model::Stream& each) { return make_prefix(each); });
      char* at = out.reserve(kTextFixedBytes + prefix.size() + longest_owner_ + owner_columns_ +
                             layout.most_bytes + most_value_bytes(event));
      at = put(at, prefix);
      if (event.kind == Kind::loss) [[unlikely]] {
        at = put_loss(at, event);
      } else {
        at = put_time(at, scale, base, event.tsc);
        if (options_.shows_deltas) base = event.tsc;
        if (layout.is_in_columns) [[likely]] {
          at = put_tracepoint(at, scale, layout, event);
        } else if (event.kind == Kind::tracepoint) {
          out.commit(put(put(at, no_owner_), layout.name));
          at = put_log(out, event);
        } else if (EventPrinter* printer = printers_.of(event)) {
          out.commit(put(at, no_owner_));
          printer->append_text(event, out);
          at = trimmed(out.reserve(1));
        } else {
          at = put_other(at, scale, layout, event);
        }
      }
      *at++ = '\n';
      out.commit(at);
    }
  }

 private:
  struct Layout {
    Piece name;
    std::vector<Piece> labels;
    std::size_t most_bytes;
    model::NumberNames names;
    bool is_in_columns;  ///< Any tracepoint but a log.
  };

  static Layout make_layout(const model::Tracepoint& tracepoint) {
    Layout layout{{fmt::format("{:<24} ", escaped(tracepoint.name))},
                  {},
                  most_name_bytes(tracepoint),
                  model::NumberNames(tracepoint),
                  tracepoint.kind == Kind::tracepoint && tracepoint.form != catalog::Form::log};
    for (const auto& argument : tracepoint.arguments)
      layout.labels.emplace_back(label_for(argument.name));
    return layout;
  }

  [[nodiscard]] std::size_t widest_process() const {
    std::size_t width = 0;
    for (std::uint32_t process = 0; process < reader_.schema().process_count(); ++process)
      width = std::max(width, display_width(escaped(reader_.schema().label_of(process))));
    return width;
  }

  [[nodiscard]] Piece make_prefix(const model::Stream& thread) const {
    if (thread.process_label.empty()) return {thread_column(thread)};
    return {fmt::format("{:<{}} {}", escaped(thread.process_label), process_width_,
                        thread_column(thread))};
  }

  static std::string thread_column(const model::Stream& thread) {
    if (thread.is_log()) return "--: ";
    if (thread.kind == model::ThreadKind::lcore) return fmt::format("{:>2}: ", thread.lcore);
    const std::string name =
        thread.kind == model::ThreadKind::kernel ? "kernel" : escaped(thread.name);
    return fmt::format("{:<16} {:>2}: ", name, thread.lcore);
  }

  [[gnu::noinline]] void measure_owners(std::uint32_t process) {
    const model::Owners& owners = reader_.schema().info_of(process).owners;
    owners.for_each_since(owners_versions_[process], [&](const model::Owner& owner) {
      const std::string text = escaped(owner.description);
      owner_columns_ = std::max(owner_columns_, display_width(text));
      longest_owner_ = std::max(longest_owner_, text.size());
    });
    owners_versions_[process] = owners.version();
    no_owner_ = {std::string(owner_columns_ + 1, ' ')};
  }

  char* put_time(char* at, const model::TimeScale& scale, std::uint64_t base,
                 std::uint64_t tsc) const noexcept {
    const bool is_negative = tsc < base;
    const std::uint64_t ticks = is_negative ? base - tsc : tsc - base;
    *at = '-';
    at = align_right(at, put_microseconds(at + (is_negative ? 1 : 0), scale.ns(ticks)), 10);
    *at++ = ' ';
    if (!options_.shows_ticks) return at;
    at = put(at, "(-") - 1;
    return put(align_right(at, put_unsigned(at + (is_negative ? 1 : 0), ticks), 9), ") ");
  }

  [[gnu::noinline]] static char* put_loss(char* at, const Event& event) noexcept {
    const model::Loss loss = event.loss();
    at = put(at, "[LOST ");
    if (loss.count != 0) at = put(put_unsigned(at, loss.count), " ");
    if (event.thread->is_log()) {
      return event.thread->kind == model::ThreadKind::marks ? put(at, "MARKS]")
                                                            : put(at, "CHANGES]");
    }
    at = put(at, "EVENTS]");
    return loss.kind == model::LossKind::inferred ? put(at, " (place inferred)") : at;
  }

  /// Columns are padded only when another follows, so that no line ends in spaces.
  struct Line {
    char* at;
    char* text_end;

    void end_column(char* start, char* end, std::size_t width) noexcept {
      text_end = end;
      at = pad(end, start + width);
    }
  };

  void put_object(Line& line, const model::TimeScale& scale, const Event& event) const noexcept {
    if (event.tracepoint->type == model::kNoType) {
      if (event.object == 0) return;
      char* start = put(line.at, "object:");
      return line.end_column(start, put_hex(start, event.object), kValueWidth);
    }
    char* start = put(line.at, "id:    ");
    if (!event.id) return line.end_column(start, put(start, "N/A"), kValueWidth);
    char* end = put_id(start, reader_.schema(), event.id);
    if (const model::ObjectId parent = event.parent ? event.parent : event.related) {
      end = put(put_id(put(end, " ("), reader_.schema(), parent), ")");
    }
    line.end_column(start, end, kValueWidth);
    if (!event.has_age()) return;
    start = put(line.at, "time:  ");
    line.end_column(start, put_microseconds(start, scale.ns(event.age_ticks())), kValueWidth);
  }

  static void put_arguments(Line& line, const Layout& layout, const Event& event,
                            std::size_t left_out) noexcept {
    if (!event.has_arguments()) [[unlikely]] {
      line.text_end = put(line.at, "[ARGUMENTS LOST]");
      return;
    }
    model::ArgumentReader in(event.arguments());
    for (std::size_t i = 0; i < layout.labels.size(); ++i) {
      if (i == left_out) {
        in.number();
        continue;
      }
      char* start = put(line.at, layout.labels[i]);
      if (const std::string_view name = layout.names.of(event, i); !name.empty()) {
        in.number();
        line.end_column(start, start + name.copy(start, name.size()), kValueWidth);
        continue;
      }
      line.end_column(start, put_text_value(start, event.tracepoint->arguments[i], in),
                      kValueWidth);
    }
    if (event.is_truncated) [[unlikely]] {
      line.text_end = put(line.at, "[STRING CUT]");
    }
  }

  static char* trimmed(char* end) noexcept {
    while (end[-1] == ' ') --end;
    return end;
  }

  char* put_tracepoint(char* at, const model::TimeScale& scale, const Layout& layout,
                       const Event& event) {
    at = put(at, owners_.get(event, [&](const Event& each) {
      return Piece(fmt::format("{:<{}} ", escaped(owner_name(each)), owner_columns_));
    }));
    at = put(at, layout.name);
    Line line{at, at};
    if (event.size != 0) {
      char* start = put(at, "size: ");
      line.end_column(start, put_size(start, event.size), 0);
    } else {
      line.at = pad(at, at + 13);
    }
    put_object(line, scale, event);
    // The parent's id stands for its address.
    const bool shows_related =
        event.id && event.related && (!event.parent || event.parent == event.related);
    put_arguments(line, layout, event, shows_related ? event.related_argument : SIZE_MAX);
    return trimmed(line.text_end);
  }

  /// Returns where the line's end goes, for which there is room.
  [[gnu::noinline]] static char* put_log(Buffer& out, const Event& event) {
    out.append(escaped(model::place_of(event.tracepoint->log) + ": " + model::log_text(event)));
    if (!event.has_arguments()) out.append(" [ARGUMENTS LOST]");
    if (event.is_truncated) out.append(" [STRING CUT]");
    return trimmed(out.reserve(1));
  }

  [[gnu::noinline]] char* put_other(char* at, const model::TimeScale& scale, const Layout& layout,
                                    const Event& event) const {
    at = put(at, no_owner_);
    switch (event.kind) {
      case Kind::stall:
        return put(put_microseconds(put(at, "[STALL "), scale.ns(event.number(0))), " us]");
      case Kind::mark:
        return trimmed(put_escaped(put(at, "[MARK] "), event.text(0)));
      case Kind::change:
        return trimmed(put_escaped(put(at, "[CONTROL] "), event.change().text));
      default:
        at = put(at, layout.name);
        Line line{at, at};
        put_arguments(line, layout, event, SIZE_MAX);
        return trimmed(line.text_end);
    }
  }

  const core::Reader& reader_;
  DumpOptions options_;
  std::size_t process_width_ = widest_process();
  EventPrinters printers_{reader_};
  Prepared<Layout> layouts_;
  Prepared<Piece> prefixes_;
  model::OwnerCache<Piece> owners_;
  std::vector<std::uint64_t> owners_versions_;  ///< By process.
  std::size_t owner_columns_ = kOwnerIdWidth;
  std::size_t longest_owner_ = 0;  ///< In bytes.
  Piece no_owner_{std::string(kOwnerIdWidth + 1, ' ')};
};

}  // namespace

std::unique_ptr<Formatter> make_text_formatter(const core::Reader& reader,
                                               const DumpOptions& options) {
  return std::make_unique<TextFormatter>(reader, options);
}

std::string text_header(const core::Reader& reader, std::uint32_t process,
                        const std::map<std::uint32_t, std::uint64_t>& sizes) {
  std::string text = process == 0 ? fmt::format("TSC Rate: {}\n", reader.scale().rate()) : "";
  if (const std::string label = reader.schema().label_of(process); !label.empty()) {
    const model::TraceInfo& info = reader.schema().info_of(process);
    const std::string pid = info.process.pid != 0 ? fmt::format("pid {}, ", info.process.pid) : "";
    text += escaped("Process " + label + " (" + pid + info.path + ")") + "\n";
  }
  for (const auto& [lcore, size] : sizes) {
    if (reader.selector().includes({.lcore = lcore})) {
      text += fmt::format("Trace Size of lcore ({}): {}\n", lcore, size);
    }
  }
  return text;
}

}  // namespace shmtrace::output
