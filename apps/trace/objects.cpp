#include "output/dump/objects.hpp"

#include "base/output/output_file.hpp"
#include "base/strings.hpp"
#include "output/common/latency_words.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

class Objects : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.add({Flag::Kind::repeated, "--type", "TYPE",
               "Only objects of these types, by name or letter", [this](const std::string& list) {
                 for (const std::string_view type : split(list, ','))
                   types_.emplace_back(trim(type));
               }});
    flags.toggle("--csv", is_csv_, "Print CSV");
    flags.toggle("-j,--json,--jsonl", is_jsonl_, "Print one JSON object per line");
    flags.toggle("--arrow", is_arrow_, "Write an Apache Arrow stream, with typed columns");
  }

  int run(model::Problems& problems) override {
    using output::RowForm;
    if (is_csv_ && is_jsonl_)
      throw UsageError("--csv and --jsonl are two forms of output; choose one");
    if (is_arrow_ && (is_csv_ || is_jsonl_))
      throw UsageError("--arrow is a form of output of its own; choose one");
    if (is_arrow_) require_writable("-");
    const auto traces = trace_.open(problems);
    RowForm form = is_csv_ ? RowForm::csv : is_jsonl_ ? RowForm::jsonl : RowForm::text;
    if (is_arrow_) form = RowForm::arrow;
    const output::ObjectTotals totals =
        output::write_objects(traces, trace_.query(), types_, form, output::print);
    if (totals.gaps != 0) say(output::loss_remark(totals.lost_events, totals.gaps));
    if (const auto waits = totals.missing_waits.unmatched)
      say(output::unmatched_waits_remark(waits));
    if (const auto waits = totals.missing_waits.unlisted) {
      say("a row lists at most " + std::to_string(model::Life::kMostWaits) +
          " waits, which leaves out " + std::to_string(waits));
    }
    if (totals.rows != 0) return kSuccess;
    say(trace_.query().is_everything() && types_.empty()
            ? traces.first().info().path + " holds no objects; `shmtrace latency` says why"
            : "no object matches the selection");
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  std::vector<std::string> types_;
  bool is_csv_ = false;
  bool is_jsonl_ = false;
  bool is_arrow_ = false;
};

const Registration kObjects({"objects", Section::read,
                             "Print one row for each object, with its outcome, duration and stages",
                             "shmtrace objects -f run.trace --type bdev_io --filter 'age > 1ms'\n"
                             "shmtrace objects -f run.trace --csv > objects.csv",
                             make<Objects>});

}  // namespace
}  // namespace shmtrace::app
