#include "output/arrow/objects.hpp"

#include <map>

#include "read/core/pass.hpp"

namespace shmtrace::output {
namespace {

/// Calls `visit(StageKey, ns)` for each stage of a complete object.
template <class Visit>
void for_each_stage(const model::Life& life, Visit visit) {
  if (life.outcome != model::Outcome::complete) return;
  if (const auto* folded = life.stages.folded()) {
    for (const auto& [key, durations] : *folded) visit(key, durations.exact_sum_ns());
  }
  life.stages.for_each_recent(visit);
}

void set_piece(Column& column, std::size_t row, const Piece& piece) {
  column.put_text(row, piece.size(), [&](char* at) { return put(at, piece); });
}

/// Which arguments and stages the rows have.
class RowSurvey : public core::Analysis {
 public:
  RowSurvey(const model::Schema& schema, const std::vector<bool>& is_listed)
      : arguments(schema), is_listed_(is_listed.begin(), is_listed.end()) {}

  [[gnu::flatten]] void consume(const core::Reader& /*reader*/,
                                const model::Batch& batch) override {
    for (const model::Event& event : batch.events) {
      if (event.life != nullptr && is_listed_[event.tracepoint->type] != 0) arguments.meet(event);
    }
    for (const model::Life* life : batch.finished) {
      if (life->is_selected && is_listed_[life->type()] != 0)
        for_each_stage(*life, [this](model::StageKey key, std::uint64_t /*ns*/) { add(key); });
    }
  }
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override {
    return std::make_unique<RowSurvey>(*this);  // What is met twice counts once.
  }
  void merge(Analysis&& later) override {
    const auto& other = static_cast<const RowSurvey&>(later);
    arguments.merge(other.arguments);
    for (const model::StageKey key : other.stages) add(key);
  }
  [[nodiscard]] bool can_split() const override { return true; }

  ArgumentColumns arguments;
  std::vector<model::StageKey> stages;  ///< In the order in which they came.

 private:
  void add(model::StageKey key) {
    if (!known_.contains(key.bits())) [[unlikely]] {
      add_new(key);
    }
  }
  [[gnu::noinline]] void add_new(model::StageKey key) {
    known_.emplace(key.bits(), true);
    stages.push_back(key);
  }

  std::vector<std::uint8_t> is_listed_;
  model::AddressMap<bool> known_;
};

}  // namespace

ArrowObjects::ArrowObjects(const core::Reader& reader, const std::vector<bool>& is_listed,
                           const Sink& sink)
    : reader_(reader), owners_([](const std::string& name) { return valid_utf8(name); }) {
  survey(is_listed);
  stream_.emplace(table_, reader.source().problems().is_damaged(), sink);
}

void ArrowObjects::survey(const std::vector<bool>& is_listed) {
  core::Reader ahead(reader_.traces(), reader_.query(), {.stages = true},
                     core::Coverage::selected_objects);
  RowSurvey found(reader_.schema(), is_listed);
  run_pass(ahead, {&found});
  arguments_.emplace(std::move(found.arguments)).add_to(args_);
  // Processes may have stages of one name.
  std::map<std::string, Column*> by_name;
  const auto& tracepoints = reader_.schema().tracepoints();
  for (const model::StageKey key : found.stages) {
    const std::string name = tracepoints[key.from].name + "->" + tracepoints[key.to].name;
    Column*& column = by_name[name];
    if (column == nullptr) column = &stages_.add(name, Type::int64);
    stage_columns_.emplace(key.bits(), column);
  }
}

void ArrowObjects::append_identity(std::size_t row, const model::Life& life) {
  const model::Schema& schema = reader_.schema();
  const auto set_id = [&](Column& column, model::ObjectId id) {
    column.put_text(row, 2 * kOvershoot, [&](char* at) { return put_id(at, schema, id); });
  };
  const auto set_handle = [&](Column& column, std::size_t place, model::ObjectId id,
                              std::uint64_t tsc) {
    column.put_text(place, 2 * kOvershoot,
                    [&](char* at) { return put_handle(at, schema, id, tsc); });
  };
  std::size_t waits = waits_for_.items();
  for (const model::Life::Wait& wait : life.waits) {
    if (wait.id) set_handle(awaited_, waits++, wait.id, wait.begin_tsc);
  }
  waits_for_.end_at(row, waits);
  if (!life.id) return;
  set_id(id_, life.id);
  set_handle(handle_, row, life.id, life.begin_tsc);
  begin_tsc_.set(row, schema.own_tsc(life.type(), life.begin_tsc));
  begin_ns_.set(row, reader_.scale().offset_ns(life.begin_tsc));
  if (!life.parent) return;
  set_id(parent_, life.parent);
  set_handle(parent_handle_, row, life.parent, life.parent_begin_tsc);
}

[[gnu::flatten]] void ArrowObjects::append(const model::Life& life) {
  const std::size_t row = stream_->row();
  const TypeWords& type = types_.get(*life.first, [&](const model::Tracepoint& first) {
    const catalog::NamedType& named = reader_.schema().types()[first.type];
    return TypeWords{{valid_utf8(named.name)}, {valid_utf8({&named.prefix, 1})}};
  });
  process_.set(row, life.first->process);
  set_piece(type_, row, type.name);
  set_piece(prefix_, row, type.prefix);
  append_identity(row, life);
  const std::string_view outcome = name_of(life.outcome);
  outcome_.put_text(row, outcome.size(),
                    [&](char* at) { return at + outcome.copy(at, outcome.size()); });
  if (life.outcome == model::Outcome::complete)
    duration_ns_.set(row, reader_.scale().ns(life.ticks()));
  lcore_.set(row, life.thread->lcore);
  if (const Piece& owner = owners_.of(life); owner.size() != 0) set_piece(owner_, row, owner);
  if (life.fields.size() != 0) size_.set(row, life.fields.size());
  life.fields.for_each_first_event([&](const model::Event& event) { arguments_->set(row, event); });
  arguments_->end_row();

  row_stages_.clear();
  for_each_stage(life, [&](model::StageKey key, std::uint64_t ns) {
    const auto known = stage_columns_.find(key.bits());
    if (known == stage_columns_.end()) fail_as_changed(reader_.info());
    const auto same = std::ranges::find_if(
        row_stages_, [&](const auto& each) { return each.first == known->second; });
    (same != row_stages_.end() ? *same : row_stages_.emplace_back(known->second, 0)).second += ns;
  });
  for (const auto& [column, ns] : row_stages_) column->set(row, ns);
  stream_->end_row();
}

}  // namespace shmtrace::output
