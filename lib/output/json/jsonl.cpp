// The dump as JSON lines.
#include "output/json/jsonl.hpp"

#include <fmt/format.h>

#include "model/log_text.hpp"
#include "output/common/values.hpp"
#include "output/json/events.hpp"

namespace shmtrace::output {
namespace {

using model::Event;
using model::Kind;

constexpr std::size_t kJsonlFixedBytes = 400;

/// Up to the first key that depends on the event, with its comma.
Piece make_opening(const model::Stream& thread) {
  std::string text =
      thread.process_label.empty() ? "{" : fmt::format("{{\"process\":{},", thread.process);
  if (thread.is_log()) return {text};
  const bool is_kernels = thread.kind == model::ThreadKind::kernel;
  text += fmt::format("\"{}\":{},", is_kernels ? "cpu" : "lcore", thread.lcore);
  if (is_kernels || thread.kind == model::ThreadKind::lcore) return {text};
  return {text + "\"thread\":" + json_string(thread.name) + ","};
}

class JsonlFormatter : public Formatter {
 public:
  explicit JsonlFormatter(const core::Reader& reader) : objects_(reader) {}

  void format(const model::Batch& batch, Carry /*carry*/, Buffer& out, Buffer& /*aside*/) override {
    for (const Event& event : batch.events) {
      if (!event.is_selected) continue;
      objects_.append(event, out);
      out.commit(put(out.reserve(1), "\n"));
    }
  }

 private:
  EventObjects objects_;
};

}  // namespace

EventObjects::Layout EventObjects::make_layout(const model::Tracepoint& tracepoint) {
  Layout layout{{fmt::format(R"(,"name":{},"group":{})", json_string(tracepoint.name),
                             json_string(tracepoint.group))},
                {},
                most_name_bytes(tracepoint),
                tracepoint.name == tracepoint.rules->sized_in_blocks && !tracepoint.name.empty()};
  if (tracepoint.form == catalog::Form::log) {
    layout.place = {fmt::format(R"(,"file":{},"line":{})", json_string(tracepoint.log.file),
                                tracepoint.log.line)};
  }
  for (const auto& argument : tracepoint.arguments) {
    layout.keys.emplace_back((layout.keys.empty() ? ",\"args\":{" : ",") +
                             json_string(argument.name) + ":");
  }
  return layout;
}

char* EventObjects::put_loss(char* at, const Event& event) const {
  const model::Loss loss = event.loss();
  if (event.thread->is_log()) {
    at = event.thread->kind == model::ThreadKind::marks ? put(at, "\"lost_marks\":")
                                                        : put(at, "\"lost_changes\":");
  } else {
    at = put(at, "\"lost\":");
  }
  at = put_unsigned(at, loss.count);
  if (loss.count == 0) at = put(at, ",\"uncounted\":true");
  return loss.kind == model::LossKind::inferred ? put(at, ",\"inferred\":true") : at;
}

char* EventObjects::put_object(char* at, const Event& event) const {
  if (event.size != 0) at = put_unsigned(put(at, ",\"size\":"), event.size);
  if (event.has_object) at = put(put_hex(put(at, R"(,"object":")"), event.object), "\"");
  if (event.id) at = put(put_id(put(at, R"(,"id":")"), reader_.schema(), event.id), "\"");
  if (const model::ObjectId parent = event.parent ? event.parent : event.related) {
    at = put(put_id(put(at, R"(,"parent":")"), reader_.schema(), parent), "\"");
  }
  if (event.has_age())
    at = put_unsigned(put(at, ",\"age_ns\":"), reader_.scale().ns(event.age_ticks()));
  return at;
}

char* EventObjects::put_details(char* at, const Layout& layout, const Event& event) const {
  switch (event.kind) {
    case Kind::stall:
      return put_unsigned(put(at, ",\"duration_ns\":"), reader_.scale().ns(event.number(0)));
    case Kind::mark:
      return put_json_string(put(at, ",\"text\":"), event.text(0));
    case Kind::change:
      at = put_json_string(put(at, ",\"text\":"), event.change().text);
      return event.change().is_inferred ? put(at, ",\"inferred\":true") : at;
    default:
      at = put_object(at, event);
      if (layout.is_in_blocks && event.size != 0) at = put(at, R"(,"size_unit":"blocks")");
  }
  if (!event.has_arguments()) return put(at, ",\"args_lost\":true");
  model::ArgumentReader in(event.arguments());
  for (std::size_t i = 0; i < layout.keys.size(); ++i) {
    at = put_json_value(put(at, layout.keys[i]), event.tracepoint->arguments[i], in);
  }
  if (!layout.keys.empty()) *at++ = '}';
  return event.is_truncated ? put(at, ",\"truncated\":true") : at;
}

void EventObjects::append(const Event& event, Buffer& out) {
  const Layout& layout = layouts_.get(*event.tracepoint, make_layout);
  const Piece& opening = openings_.get(*event.thread, make_opening);
  const Piece& owner =
      event.kind != Kind::tracepoint ? no_owner_ : owners_.get(event, [&](const Event& each) {
        const std::string name = owner_name(each);
        return Piece(name.empty() ? "" : ",\"owner\":" + json_string(name));
      });
  char* at = out.reserve(kJsonlFixedBytes + opening.size() + owner.size() + layout.most_bytes +
                         most_value_bytes(event));
  at = put(at, opening);
  if (event.kind == Kind::loss) [[unlikely]] {
    at = put_loss(at, event);
  } else {
    at = put_unsigned(put(at, "\"tsc\":"), event.tracepoint->trace->placement.clock.own(event.tsc));
    at = put_signed(put(at, ",\"ns\":"), reader_.scale().offset_ns(event.tsc));
    if (EventPrinter* printer = printers_.of(event)) [[unlikely]] {
      out.commit(at);
      printer->append_json(event, out);
      at = out.reserve(1);
    } else {
      at = put_details(put(put(at, layout.name_and_group), owner), layout, event);
      if (layout.place.size() != 0) [[unlikely]] {
        out.commit(at);
        out.append(",\"text\":" + json_string(model::log_text(event)));
        at = put(out.reserve(layout.place.size() + 1), layout.place);
      }
    }
  }
  out.commit(put(at, "}"));
}

std::unique_ptr<Formatter> make_jsonl_formatter(const core::Reader& reader) {
  return std::make_unique<JsonlFormatter>(reader);
}

}  // namespace shmtrace::output
