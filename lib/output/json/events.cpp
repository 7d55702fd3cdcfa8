// The dump as SPDK's JSON document.
#include <fmt/format.h>

#include "model/log_text.hpp"
#include "output/common/recent_numbers.hpp"
#include "output/common/values.hpp"
#include "output/json/events.hpp"
#include "output/json/jsonl.hpp"

namespace shmtrace::output {
namespace {

using catalog::Type;
using model::Event;

constexpr std::size_t kFixedBytes = 320;

/// No two processes share one.
std::uint64_t public_id(const catalog::Description& tracepoint, std::uint32_t process) {
  return std::uint64_t{process} << 16 | (tracepoint.id - SHMTRACE_ID_FIRST_USER);
}

/// SPDK knows integers (0), pointers (1) and strings (2); `kind` has the rest.
std::string describe(const catalog::Argument& argument) {
  const int spdk_type = argument.type < Type::pointer ? 0 : static_cast<int>(argument.type) - 3;
  std::string text =
      fmt::format(R"({{"name":{},"type":{},"size":{},"kind":"{}")", json_string(argument.name),
                  spdk_type, argument.size, name_of(argument.type));
  for (const catalog::Enumerator& named : argument.enumerators) {
    const std::string value = argument.type == Type::signed_integer
                                  ? std::to_string(static_cast<std::int64_t>(named.value))
                                  : std::to_string(named.value);
    text += fmt::format(R"({}{{"value":{},"name":{}}})",
                        &named == argument.enumerators.data() ? R"(,"enum":[)" : ",", value,
                        json_string(named.name));
  }
  return text + (argument.enumerators.empty() ? "}" : "]}");
}

std::string describe(const catalog::Description& tracepoint, std::uint32_t process) {
  std::string text =
      fmt::format(R"({{"name":{},"id":{},"new_object":{},"args":[)", json_string(tracepoint.name),
                  public_id(tracepoint, process), tracepoint.role == catalog::Role::begins);
  for (const catalog::Argument& argument : tracepoint.arguments) {
    text += (text.ends_with('[') ? "" : ",") + describe(argument);
  }
  text += fmt::format(R"(],"group":{})", json_string(tracepoint.group));
  if (tracepoint.form == catalog::Form::tracepoint) return text + "}";
  text += fmt::format(R"(,"form":"{}")", name_of(tracepoint.form));
  if (tracepoint.form != catalog::Form::log) return text + "}";
  const catalog::LogSite& log = tracepoint.log;
  return text + fmt::format(R"(,"format":{},"file":{},"line":{}}})", json_string(log.format),
                            json_string(log.file), log.line);
}

class JsonFormatter : public Formatter {
 public:
  explicit JsonFormatter(const core::Reader& reader) : reader_(reader), others_(reader) {}

  [[gnu::flatten]] void format(const model::Batch& batch, Carry carry, Buffer& out,
                               Buffer& aside) override {
    std::size_t comma = carry.has_entries ? 1 : 0;
    for (const Event& event : batch.events) {
      if (!event.is_selected) continue;
      if (!is_json_entry(event)) [[unlikely]] {
        aside.append(",");
        others_.append(event, aside);
        continue;
      }
      const Piece& opening = openings_.get(*event.thread, [](const model::Stream& thread) {
        const std::string process =
            thread.process_label.empty() ? "" : fmt::format(R"("process":{},)", thread.process);
        return Piece(fmt::format(R"({{{}"lcore":{},"tpoint":)", process, thread.lcore));
      });
      const Piece& owner = owners_.get(event, [&](const Event& each) { return make_owner(each); });
      char* at = out.reserve(kFixedBytes + owner.size() + most_value_bytes(event) +
                             8 * event.tracepoint->arguments.size());
      *at = ',';
      at = put(at + std::exchange(comma, 1), opening);
      at = put_unsigned(at, public_id(*event.tracepoint, event.tracepoint->process));
      at = put(times_.put(put(at, ",\"tsc\":"), event.tsc), owner);
      if (event.size != 0) at = put_unsigned(put(at, ",\"size\":"), event.size);
      at = put_arguments(put_object(at, event), event);
      if (event.tracepoint->form == catalog::Form::log) [[unlikely]] {
        out.commit(at);
        at = put_log_text(event, out);
      }
      out.commit(put(at, "}"));
    }
  }

 private:
  [[nodiscard]] static Piece make_owner(const Event& event) {
    const std::string id = owner_id(event);
    std::string text = id.empty() ? "" : ",\"poller\":" + json_string(id);
    const auto owner = event.tracepoint->trace->owners.find(event.owner, event.tsc);
    if (owner) text += ",\"owner\":" + json_string(owner->description);
    return {text};
  }

  [[gnu::noinline]] static char* put_log_text(const Event& event, Buffer& out) {
    out.append(",\"text\":" + json_string(model::log_text(event)));
    return out.reserve(1);
  }

  char* put_object(char* at, const Event& event) {
    const model::Schema& schema = reader_.schema();
    if (event.has_object) {
      at = put(at, ",\"object\":{");
      if (event.id) {
        at = put(put_id(put(at, R"("id":")"), schema, event.id), "\",");
        if (event.has_age()) at = put(put_unsigned(put(at, "\"time\":"), event.age_ticks()), ",");
      } else if (event.tracepoint->role == catalog::Role::begins) {
        at = put(at, R"("id":"",)");  // An object without a type, as SPDK has it.
      }
      at = put(addresses_.put(put(at, "\"value\":"), event.object), "}");
    }
    if (event.related) at = put(put_id(put(at, R"(,"related":")"), schema, event.related), "\"");
    if (event.parent) at = put(put_id(put(at, R"(,"parent":")"), schema, event.parent), "\"");
    return at;
  }

  char* put_arguments(char* at, const Event& event) {
    const auto& arguments = event.tracepoint->arguments;
    if (arguments.empty()) return at;
    at = put(at, ",\"args\":[");
    model::ArgumentReader in(event.arguments());
    for (const catalog::Argument& argument : arguments) {
      if (!event.has_arguments()) [[unlikely]] {
        at = put(at, "null");
      } else if (argument.type == Type::string) {
        at = put_json_string(at, in.text());
      } else if (argument.type == Type::pointer) {
        at = addresses_.put(at, in.number());
      } else {
        at = event.tracepoint->rules->has_unsigned_json
                 ? put_unsigned(at, in.number())
                 : put_json_number(at, argument.type, in.number());
      }
      *at++ = ',';
    }
    at[-1] = ']';
    return event.is_truncated ? put(at, ",\"truncated\":true") : at;
  }

  const core::Reader& reader_;
  Prepared<Piece> openings_;
  model::OwnerCache<Piece> owners_;
  RisingNumber times_;
  RecentNumbers addresses_;
  EventObjects others_;
};

}  // namespace

std::unique_ptr<Formatter> make_json_formatter(const core::Reader& reader) {
  return std::make_unique<JsonFormatter>(reader);
}

std::string json_header(const core::Reader& reader) {
  const model::Schema& schema = reader.schema();
  std::string text = fmt::format(R"({{"tsc_rate":{},"tpoints":[)", reader.scale().rate());
  for (std::uint32_t process = 0; process < schema.process_count(); ++process) {
    for (const catalog::Description& tracepoint : schema.info_of(process).tracepoints) {
      if (tracepoint.id < model::kFirstKernelId)
        text += (text.ends_with('[') ? "" : ",") + describe(tracepoint, process);
    }
  }
  text += R"(],"owners":{)";
  for (std::uint32_t process = 0; process < schema.process_count(); ++process) {
    const model::TraceInfo& info = schema.info_of(process);
    std::map<std::uint32_t, model::Owner> latest;
    info.owners.for_each_since(0, [&](const model::Owner& owner) {
      if (model::Owner& known = latest[owner.handle]; known.since <= owner.since) known = owner;
    });
    for (const auto& [handle, owner] : latest) {
      text += fmt::format(R"({}"{}{}":{})", text.ends_with('{') ? "" : ",",
                          process != 0 ? std::to_string(process) + ":" : "",
                          model::owner_number(*info.rules, handle), json_string(owner.description));
    }
  }
  return text + fmt::format(R"(}},"origin_tsc":{},"entries":[)", reader.scale().origin());
}

}  // namespace shmtrace::output
