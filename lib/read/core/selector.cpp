#include "read/core/selector.hpp"

#include "base/setting.hpp"
#include "model/log_text.hpp"
#include "read/core/time_bound.hpp"
#include "shared/filter/compiler.hpp"

namespace shmtrace::core {

Selector::Selector(const TraceSet& traces, const model::Schema& schema, const Query& query,
                   std::optional<Family> family)
    : info_(traces.first().info()), schema_(schema), query_(query), scale_(info_.process.tsc_rate) {
  for (const auto& [lcore, cpu] : info_.cpu_map) place(lcore, cpu);
  if (!query.events.empty()) {
    events_.emplace(query.events, schema.nameable()).require_known(schema.nameable());
  }
  if (query.filter) {
    filter::check(*query.filter, schema.nameable(), filter::Side::reader);
    owner_names_.emplace();
  }
  if (query.object) family_ = family ? std::move(*family) : Family(*query.object);
}

void Selector::set_times(const model::TimeScale& scale) {
  scale_ = scale;
  if (query_.since) since_ = query_.since->tsc_in(info_, scale);
  if (query_.until) until_ = query_.until->tsc_in(info_, scale);
  if (since_ > until_ && since_ - until_ > 1) {
    throw UsageError(spelled(Setting::since) + " is later than " + spelled(Setting::until));
  }
}

bool Selector::is_listed(std::uint32_t lcore) const noexcept {
  return !query_.lcores || (lcore < query_.lcores->size() && (*query_.lcores)[lcore]);
}

void Selector::place(std::uint32_t lcore, std::uint32_t cpu) {
  cpus_.try_emplace(lcore, false);
  cpus_[cpu] |= is_listed(lcore);
}

void Selector::meet(const std::deque<model::Stream>& streams) {
  for (; query_.lcores && streams_met_ < streams.size(); ++streams_met_) {
    const model::Stream& thread = streams[streams_met_];
    const std::optional<std::uint32_t> cpu = schema_.info_of(thread.process).cpu_of(thread);
    if (cpu && thread.is_application()) place(thread.lcore, *cpu);
  }
}

bool Selector::includes(const model::Thread& thread) const noexcept {
  if (!query_.lcores || thread.is_log()) return true;
  const auto cpu =
      thread.kind == model::ThreadKind::kernel ? cpus_.find(thread.lcore) : cpus_.end();
  return cpu != cpus_.end() ? cpu->second : is_listed(thread.lcore);
}

const Selector::Rule& Selector::rule_for(const model::Tracepoint& tracepoint) {
  if (tracepoint.index >= rules_.size()) rules_.resize(tracepoint.index + 1);
  std::optional<Rule>& rule = rules_[tracepoint.index];
  if (!rule) {
    rule.emplace().is_listed = !events_ || events_->covers(tracepoint);
    if (query_.filter) {
      rule->program = std::make_unique<abi::Program>(
          compile(*query_.filter, tracepoint, filter::Side::reader).program);
    }
  }
  return *rule;
}

bool Selector::holds(const abi::Program& program, const abi::Instruction& instruction,
                     const model::Event& event) {
  const auto number = [&](std::uint64_t bits) { return vm::holds_for_number(instruction, bits); };
  const auto text = [&](std::string_view value) {
    return vm::holds_for_text(program, instruction, value);
  };
  const model::Thread& thread = *event.thread;
  const bool is_kernel = event.kind == model::Kind::kernel;
  switch (static_cast<vm::Field>(instruction.field)) {
    case vm::Field::size:
      return number(event.size);
    case vm::Field::object:
      return number(event.object);
    case vm::Field::lcore:
      return number(thread.lcore);
    case vm::Field::cpu:
      return number(event.tracepoint->trace->cpu_of(thread).value_or(thread.lcore));
    case vm::Field::tid:
      return number(is_kernel ? event.owner : thread.tid);
    case vm::Field::comm:
      return text(is_kernel ? event.text(0) : thread.name);
    case vm::Field::owner:
      if (event.kind != model::Kind::tracepoint) return text("");
      return text(
          owner_names_->get(event, [&](const model::Event& each) { return owner_name(each); }));
    case vm::Field::id:
      return text(event.id ? schema_.name_of(event.id) : "");
    case vm::Field::log_text:
      return text(model::log_text(event));
    case vm::Field::process:
      return number(thread.process);
    case vm::Field::age:
      return event.has_age() && number(scale_.ns(event.age_ticks()));
  }
  if (!event.has_arguments()) return false;
  return vm::compares_text(instruction) ? text(event.text(instruction.field))
                                        : number(event.number(instruction.field));
}

bool Selector::is_selected(const model::Event& event) {
  const bool is_in_family = !family_ || family_->includes(event, schema_);
  if (!includes(*event.thread) || event.tsc > until_) return false;
  if (event.kind == model::Kind::loss) return event.loss().until >= since_;
  if (event.tsc < since_) return false;
  if (event.kind == model::Kind::change) return true;
  const Rule& rule = rule_for(*event.tracepoint);
  if (!is_in_family || !rule.is_listed) return false;
  return !rule.program || vm::run(*rule.program, [&](const abi::Instruction& instruction) {
    return holds(*rule.program, instruction, event);
  });
}

void Selector::select(model::Batch& batch) {
  if (query_.is_everything()) return;
  for (model::Event& event : batch.events) {
    event.is_selected = is_selected(event);
    if (event.life == nullptr) continue;
    if (query_.with_descendants && event.parent)
      event.is_selected |= event.life->parent_life->is_selected;
    event.life->is_selected |= event.is_selected;
  }
}

}  // namespace shmtrace::core
