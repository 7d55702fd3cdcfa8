// A trace written event by event, with chosen times.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/source.hpp"

namespace shmtrace::test {

/// Its clock runs at 1 GHz from 0, so a tick is a nanosecond. Each lcore has a lane.
class SyntheticTrace : public model::Source {
 public:
  SyntheticTrace();

  /// These return the tracepoint's id. Objects of prefix 'r' have the type name "r_type", and the
  /// group is the name up to its first underscore, in lower case.
  std::uint32_t define(const std::string& name, catalog::Role role = catalog::Role::none,
                       char prefix = 0, std::vector<catalog::Argument> arguments = {});
  /// A begin whose one argument, "ctx", is a parent with `parent_prefix`.
  std::uint32_t define_child(const std::string& name, char prefix, char parent_prefix);
  void follow_spdk_rules();
  std::uint32_t add_owner(const std::string& description);

  struct Fields {
    std::uint64_t object = 0;  ///< 0: none.
    std::vector<std::uint64_t> numbers = {};
    std::uint64_t size = 0;
    std::uint32_t owner = 0;
  };
  void event(std::uint32_t lcore, std::uint64_t tsc, std::uint32_t id, const Fields& fields);
  void event(std::uint32_t lcore, std::uint64_t tsc, std::uint32_t id) {
    event(lcore, tsc, id, {});
  }
  void stall(std::uint32_t lcore, std::uint64_t start, std::uint64_t end);
  void loss(std::uint32_t lcore, const model::Loss& loss) { append_loss(words(lcore), loss); }
  /// For any other record.
  model::Words& words(std::uint32_t lcore) { return words({.lcore = lcore, .tid = 1000 + lcore}); }
  model::Words& words(const model::Thread& thread);

  /// Writes it as a recording, and returns `path`.
  std::string save(const std::string& path);

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;

 private:
  explicit SyntheticTrace(std::unique_ptr<model::Problems> problems);

  std::unique_ptr<model::Problems> own_problems_;
  std::map<std::pair<model::ThreadKind, std::uint32_t>, model::Words> lanes_;
};

}  // namespace shmtrace::test
