#include "analysis/why/why.hpp"

#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis {
namespace {

Tail tail_of(const why::Table& table, const WhyRequest& request) {
  const model::TimeScale& scale = table.reader.scale();
  return {type_name(table.reader.schema(), table.plan.type),
          table.plan.count,
          table.tail_count,
          table.plan.p50_ns,
          std::max(scale.ns(table.threshold), request.above_ns.value_or(0)),
          scale.ns(static_cast<std::uint64_t>(std::min(table.tail_excess, 1e19)))};
}

}  // namespace

Diagnosis diagnose(const core::TraceSet& traces, const core::Query& query,
                   const WhyRequest& request) {
  core::Reader first(traces, query);
  const std::vector<bool> is_request =
      request.types.empty() ? std::vector<bool>() : choose_types(first.schema(), request.types);
  why::Plans plans;
  {
    why::Survey survey(is_request);
    run_pass(first, {&survey});
    plans = survey.snapshot(first, request);
  }
  Diagnosis diagnosis{.scale = first.scale(), .remarks = std::move(plans.remarks)};
  if (plans.plans.empty()) return diagnosis;
  std::ranges::stable_sort(plans.plans, std::greater(), &why::Plan::count);

  core::Query again = query;
  again.effort.is_second_look = true;
  core::Reader second(traces, again);
  why::Sampler sampler(is_request, plans.plans);
  run_pass(second, {&sampler});
  const std::vector<std::vector<why::Span>> pauses = sampler.take_pauses();
  for (std::size_t plan = 0; plan < plans.plans.size(); ++plan) {
    const why::Table table(second, plans.plans[plan], sampler.take_sample(plan), request.above_ns);
    diagnosis.tails.push_back(tail_of(table, request));
    if (table.tail_excess == 0) continue;
    why::Inquiry inquiry(table);
    find_blocking(inquiry);
    find_pauses(inquiry, pauses);
    find_burst(inquiry);
    find_marks(inquiry);
    conclude(inquiry, diagnosis);
  }
  std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::excess_ns);
  return diagnosis;
}

}  // namespace shmtrace::analysis
