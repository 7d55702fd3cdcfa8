#include "output/arrow/events.hpp"

#include <map>

#include "model/log_text.hpp"
#include "model/owner_cache.hpp"
#include "output/arrow/arguments.hpp"
#include "output/arrow/stream.hpp"
#include "output/common/formatter.hpp"
#include "symbols/symbols.hpp"

namespace shmtrace::output {
namespace {

using model::Event;
using model::Kind;

bool lists_arguments(const Event& event) {
  return event.kind == Kind::tracepoint || event.kind == Kind::kernel;
}

class EventColumns {
 public:
  EventColumns(const core::Reader& reader, ArgumentColumns& arguments)
      : reader_(reader), arguments_(arguments) {
    arguments.add_to(table_.add("args", Type::record));
  }

  [[nodiscard]] Column& table() noexcept { return table_; }

  void set(std::size_t row, const Event& event) {
    row_ = row;
    const model::Stream& thread = *event.thread;
    process_.set(row, thread.process);
    if (!thread.is_log()) (thread.is_application() ? lcore_ : cpu_).set(row, thread.lcore);
    if (thread.is_application() && thread.kind != model::ThreadKind::lcore)
      thread_.set_text(row, thread.name);
    if (event.kind == Kind::loss) return set_loss(event);
    tsc_.set(row, event.tracepoint->trace->placement.clock.own(event.tsc));
    ns_.set(row, reader_.scale().offset_ns(event.tsc));
    name_.set_text(row, event.tracepoint->name);
    group_.set_text(row, event.tracepoint->group);
    set_details(event);
    if (!lists_arguments(event)) return;
    arguments_.set(row, event);
    arguments_.end_row();
    if (!event.has_arguments()) args_lost_.set_boolean(row, true);
    if (event.is_truncated) truncated_.set_boolean(row, true);
  }

 private:
  using Type = Column::Type;

  void set_loss(const Event& event) {
    const model::Loss loss = event.loss();
    Column& of_log = event.thread->kind == model::ThreadKind::marks ? lost_marks_ : lost_changes_;
    (event.thread->is_log() ? of_log : lost_).set(row_, loss.count);
    if (loss.count == 0) uncounted_.set_boolean(row_, true);
    if (loss.kind == model::LossKind::inferred) inferred_.set_boolean(row_, true);
  }

  void set_details(const Event& event) {
    switch (event.kind) {
      case Kind::stall:
        return duration_ns_.set(row_, reader_.scale().ns(event.number(0)));
      case Kind::mark:
        return text_.set_text(row_, event.text(0));
      case Kind::change:
        if (event.change().is_inferred) inferred_.set_boolean(row_, true);
        return text_.set_text(row_, event.change().text);
      case Kind::kernel:
        tid_.set(row_, event.owner);
        return task_.set_text(row_, event.text(0));
      case Kind::function_entry:
      case Kind::function_exit:
        return set_call(event);
      default:
        return set_tracepoint(event);
    }
  }

  void set_tracepoint(const Event& event) {
    const model::Tracepoint& tracepoint = *event.tracepoint;
    const auto set_id = [&](Column& column, model::ObjectId id) {
      column.put_text(row_, 2 * kOvershoot,
                      [&](char* at) { return put_id(at, reader_.schema(), id); });
    };
    const std::string& owner = owners_.get(event, model::owner_name);
    if (!owner.empty()) owner_.set_text(row_, owner);
    if (event.size != 0) size_.set(row_, event.size);
    if (event.size != 0 && !tracepoint.name.empty() &&
        tracepoint.name == tracepoint.rules->sized_in_blocks) {
      size_unit_.set_text(row_, "blocks");
    }
    if (event.has_object) object_.set(row_, event.object);
    if (event.id) set_id(id_, event.id);
    if (const model::ObjectId parent = event.parent ? event.parent : event.related)
      set_id(parent_, parent);
    if (event.has_age()) age_ns_.set(row_, reader_.scale().ns(event.age_ticks()));
    if (tracepoint.form != catalog::Form::log) return;
    text_.set_text(row_, model::log_text(event));
    log_file_.set_text(row_, tracepoint.log.file);
    log_line_.set(row_, tracepoint.log.line);
  }

  void set_call(const Event& event) {
    symbols::Symbols& names = symbols_
                                  .try_emplace(event.thread->process, *event.tracepoint->trace,
                                               reader_.source().problems())
                                  .first->second;
    function_.set_text(row_, names.name(event.number(0)));
    depth_.set(row_, event.owner);
    if (event.kind == Kind::function_entry) {
      caller_.set_text(row_, names.caller_name(event.number(1)));
    } else if (event.number(1) <= event.tsc) {
      duration_ns_.set(row_, reader_.scale().ns(event.number(1)));
    }
  }

  const core::Reader& reader_;
  ArgumentColumns& arguments_;
  model::OwnerCache<std::string> owners_;
  std::map<std::uint32_t, symbols::Symbols> symbols_;  ///< By process.
  std::size_t row_ = 0;

  Column table_{"", Type::record};
  Column& process_ = table_.add("process", Type::int64);
  Column& lcore_ = table_.add("lcore", Type::int64);
  Column& thread_ = table_.add("thread", Type::text);
  Column& tsc_ = table_.add("tsc", Type::uint64);
  Column& ns_ = table_.add("ns", Type::int64);
  Column& name_ = table_.add("name", Type::text);
  Column& group_ = table_.add("group", Type::text);
  Column& owner_ = table_.add("owner", Type::text);
  Column& size_ = table_.add("size", Type::uint64);
  Column& size_unit_ = table_.add("size_unit", Type::text);
  Column& object_ = table_.add("object", Type::uint64);
  Column& id_ = table_.add("id", Type::text);
  Column& parent_ = table_.add("parent", Type::text);
  Column& age_ns_ = table_.add("age_ns", Type::int64);
  Column& duration_ns_ = table_.add("duration_ns", Type::int64);
  Column& text_ = table_.add("text", Type::text);
  Column& log_file_ = table_.add("log_file", Type::text);
  Column& log_line_ = table_.add("log_line", Type::int64);
  Column& function_ = table_.add("function", Type::text);
  Column& caller_ = table_.add("caller", Type::text);
  Column& depth_ = table_.add("depth", Type::int64);
  Column& cpu_ = table_.add("cpu", Type::int64);
  Column& tid_ = table_.add("tid", Type::int64);
  Column& task_ = table_.add("task", Type::text);
  Column& lost_ = table_.add("lost", Type::uint64);
  Column& lost_marks_ = table_.add("lost_marks", Type::uint64);
  Column& lost_changes_ = table_.add("lost_changes", Type::uint64);
  Column& uncounted_ = table_.add("uncounted", Type::boolean);
  Column& inferred_ = table_.add("inferred", Type::boolean);
  Column& truncated_ = table_.add("truncated", Type::boolean);
  Column& args_lost_ = table_.add("args_lost", Type::boolean);
};

template <class Visit>
void for_each_selected(core::Reader& reader, Visit visit) {
  for (model::Batch batch; reader.next(batch);) {
    for (const Event& event : batch.events) {
      if (event.is_selected) visit(event);
    }
  }
}

}  // namespace

EventTotals write_arrow_events(const core::TraceSet& traces, const core::Query& query,
                               const Sink& sink) {
  core::Reader ahead(traces, query, {}, core::Coverage::selected_events);
  ArgumentColumns arguments(ahead.schema());
  for_each_selected(ahead, [&](const Event& event) {
    if (lists_arguments(event)) arguments.meet(event);
  });

  core::Reader reader(traces, query, {}, core::Coverage::selected_events);
  EventColumns columns(reader, arguments);
  ArrowStream stream(columns.table(), traces.first().problems().is_damaged(), sink);
  EventTotals totals;
  for_each_selected(reader, [&](const Event& event) {
    if (event.kind != Kind::loss) {
      totals.events += event.kind != Kind::change ? 1 : 0;
    } else if (!event.thread->is_log()) {
      totals.lost_events += event.loss().count;
      ++totals.gaps;
    }
    columns.set(stream.row(), event);
    stream.end_row();
  });
  stream.finish();
  return totals;
}

}  // namespace shmtrace::output
