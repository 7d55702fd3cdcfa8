#include "support/synthetic.hpp"

#include "base/strings.hpp"
#include "base/units.hpp"
#include "capture/record/snapshot.hpp"
#include "formats/spdk/rules.hpp"

namespace shmtrace::test {
namespace {

catalog::NamedType type_of(char prefix) { return {prefix + std::string("_type"), prefix}; }

class Cursor : public model::Lane {
 public:
  explicit Cursor(model::Record words) : rest_(words) {}

  bool read(model::Words& out) override {
    constexpr std::size_t kPieceWords = 5000;
    std::size_t words = 0;
    while (words < std::min(kPieceWords, rest_.size())) words += abi::record_words(rest_[words]);
    model::append(out, rest_.first(words));
    rest_ = rest_.subspan(words);
    return words != 0;
  }

 private:
  model::Record rest_;
};

}  // namespace

SyntheticTrace::SyntheticTrace() : SyntheticTrace(std::make_unique<model::Problems>()) {}

SyntheticTrace::SyntheticTrace(std::unique_ptr<model::Problems> problems)
    : Source(*problems), own_problems_(std::move(problems)) {
  info().path = "synthetic";
  info().process.tsc_rate = kNsPerSecond;
  info().process.origin = 0;
  info().owner_types[1] = {"disk", 'b'};
}

std::uint32_t SyntheticTrace::define(const std::string& name, catalog::Role role, char prefix,
                                     std::vector<catalog::Argument> arguments) {
  catalog::Description description;
  description.id = static_cast<std::uint32_t>(SHMTRACE_ID_FIRST_USER + info().tracepoints.size());
  description.name = name;
  description.group = lowercase(name.substr(0, name.find('_')));
  description.role = role;
  if (role != catalog::Role::none) description.object = type_of(prefix);
  description.arguments = std::move(arguments);
  return info().tracepoints.emplace_back(std::move(description)).id;
}

std::uint32_t SyntheticTrace::define_child(const std::string& name, char prefix,
                                           char parent_prefix) {
  const std::uint32_t id =
      define(name, catalog::Role::begins, prefix, {{"ctx", catalog::Type::pointer}});
  info().tracepoints.back().relations.push_back({0, type_of(parent_prefix)});
  return id;
}

void SyntheticTrace::follow_spdk_rules() {
  info().process.dialect = model::Dialect::spdk;
  info().rules = &spdk::kRules;
}

std::uint32_t SyntheticTrace::add_owner(const std::string& description) {
  const std::uint32_t handle =
      abi::owner_handle(1, 0, static_cast<std::uint32_t>(info().owners.version()));
  info().owners.add({handle, 0, UINT64_MAX, description});
  return handle;
}

model::Words& SyntheticTrace::words(const model::Thread& thread) {
  model::Words& lane = lanes_[{thread.kind, thread.lcore}];
  if (lane.empty()) append_thread(lane, thread);
  return lane;
}

void SyntheticTrace::event(std::uint32_t lcore, std::uint64_t tsc, std::uint32_t id,
                           const Fields& fields) {
  model::RecordWriter record(words(lcore), id, tsc, fields.owner);
  if (fields.object != 0) record.object(fields.object, false);
  if (fields.size != 0) record.size(fields.size);
  for (const std::uint64_t number : fields.numbers) record.number(number);
}

void SyntheticTrace::stall(std::uint32_t lcore, std::uint64_t start, std::uint64_t end) {
  event(lcore, end, SHMTRACE_ID_STALL, {.numbers = {end - start}});
}

std::string SyntheticTrace::save(const std::string& path) {
  capture::save(*this, {}, File::open(path, O_WRONLY | O_CREAT | O_TRUNC));
  return path;
}

std::unique_ptr<model::Lane> SyntheticTrace::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(
      std::next(lanes_.begin(), static_cast<std::ptrdiff_t>(index))->second);
}

}  // namespace shmtrace::test
