// The tracepoints and object types of all processes that are read together.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/event.hpp"
#include "model/source.hpp"
#include "shared/filter/event_list.hpp"

namespace shmtrace::model {

/// Each process has its own, even under the same names. Nothing that it hands out ever moves or
/// changes.
class Schema {
 public:
  /// `ends` lists the tracepoints that end objects, in place of those that a format guessed.
  Schema(const std::vector<Source*>& sources, const std::string& ends);

  /// Takes in the tracepoints that a live source has gained. Returns whether there were any.
  bool update();

  [[nodiscard]] const Tracepoint& of_record(std::uint32_t process, std::uint32_t id) {
    const std::vector<const Tracepoint*>& by_id = processes_[process].by_id;
    return id < by_id.size() && by_id[id] != nullptr ? *by_id[id] : of_far_record(process, id);
  }

  /// By id, with null where only of_record() knows. A call of that may move them.
  [[nodiscard]] std::span<const Tracepoint* const> near_records(std::uint32_t process) const {
    return processes_[process].by_id;
  }

  /// Null if there is none.
  [[nodiscard]] const Tracepoint* find(std::uint32_t process, std::uint32_t id) const noexcept {
    const bool is_known = process < processes_.size() && id < processes_[process].by_id.size();
    return is_known ? processes_[process].by_id[id] : nullptr;
  }

  [[nodiscard]] const std::deque<Tracepoint>& tracepoints() const noexcept { return tracepoints_; }
  /// Those that event lists and filters can name: the trace's own, and stalls and functions.
  [[nodiscard]] filter::Descriptions nameable() const noexcept { return nameable_; }
  [[nodiscard]] const std::deque<catalog::NamedType>& types() const noexcept { return types_; }
  /// Whether some tracepoint ends objects of this type.
  [[nodiscard]] bool has_end(std::uint16_t type) const { return facts_[type].has_end; }
  [[nodiscard]] bool has_scopes() const noexcept { return has_scopes_; }
  [[nodiscard]] bool has_remote_parents() const noexcept { return has_remote_parents_; }
  /// Whether a loss on this thread can hide events of objects.
  [[nodiscard]] bool may_have_objects(const Thread& thread) const noexcept {
    return thread.is_application() || (thread.kind == ThreadKind::kernel && has_kernel_objects_);
  }
  [[nodiscard]] bool has_waits() const noexcept { return has_waits_; }
  /// What people call a type: its name, or "BDEV_IO" for a numbered one that BDEV_IO_START begins.
  [[nodiscard]] const std::string& title_of(std::uint16_t type) const { return facts_[type].title; }
  /// Whether `word` is the type's title, name or letter.
  [[nodiscard]] bool is_called(std::uint16_t type, std::string_view word) const;
  [[nodiscard]] std::uint32_t process_of(std::uint16_t type) const { return homes_[type].process; }
  /// Processes of one name, such as workers, pool their statistics. This gives the first type that
  /// is the same as `type` in any of them, and kNoType for kNoType.
  [[nodiscard]] std::uint16_t pooled(std::uint16_t type) const noexcept {
    return type != kNoType ? homes_[type].pooled : kNoType;
  }
  /// Whether another process has that type too.
  [[nodiscard]] bool is_pooled(std::uint16_t type) const { return facts_[pooled(type)].is_pooled; }
  /// Tells a process's pool from the others in any run: its name, or else its number. Empty where
  /// there is only one pool.
  [[nodiscard]] std::string pool_of(std::uint32_t process) const;
  [[nodiscard]] const TraceInfo& info_of(std::uint32_t process) const {
    return processes_[process].source->info();
  }

  [[nodiscard]] std::uint32_t process_count() const noexcept {
    return static_cast<std::uint32_t>(processes_.size());
  }
  /// As Thread::process_label.
  [[nodiscard]] std::string label_of(std::uint32_t process) const {
    return processes_.size() > 1 ? info_of(process).label_as(process) : "";
  }

  /// What the ids of a type start with: its letter, after "1:" for any process but the first.
  struct IdStart {
    std::array<char, 15> text;
    std::uint8_t size;
  };
  [[nodiscard]] const IdStart& id_start(std::uint16_t type) const noexcept {
    return id_starts_[type];
  }
  /// A tick of the timeline on the clock of this type's process, as handles have it.
  [[nodiscard]] std::uint64_t own_tsc(std::uint16_t type, std::uint64_t tsc) const noexcept {
    return homes_[type].clock.own(tsc);
  }

  /// "r2128"
  [[nodiscard]] std::string name_of(ObjectId id) const;
  /// "r@8168586", which does not change when a ring wraps.
  [[nodiscard]] std::string handle_of(ObjectId id, std::uint64_t begin_tsc) const;
  [[nodiscard]] char prefix_of(std::uint16_t type) const noexcept {
    return id_starts_[type].text[id_starts_[type].size - 1];
  }

  /// Called before of_record() adds a tracepoint, to stop the other threads that share this.
  std::function<void()> before_growth;

 private:
  struct OfProcess {
    Source* source;
    std::size_t taken = 0;
    std::vector<std::uint16_t> types = {};
    std::vector<const Tracepoint*> by_id = {};
    /// The ids beyond an application's, such as the kernel's, which would make `by_id` long.
    tsl::robin_map<std::uint32_t, const Tracepoint*> by_far_id = {};
  };
  struct Home {
    std::uint32_t process;
    ClockMap clock;
    std::uint16_t pooled;
  };
  struct TypeFacts {
    std::string title;
    bool has_begin = false;
    bool has_end = false;
    bool is_pooled = false;
  };

  void add_built_ins(std::uint32_t process);
  Tracepoint& add(std::uint32_t process, catalog::Description description, Kind kind);
  void add_to_pool(Tracepoint& tracepoint);
  void add_to_type(const Tracepoint& tracepoint);
  const Tracepoint& of_far_record(std::uint32_t process, std::uint32_t id);
  const Tracepoint& add_unknown(std::uint32_t process, std::uint32_t id);
  std::uint16_t type_index(std::uint32_t process, const catalog::NamedType& type);

  std::vector<OfProcess> processes_;
  std::optional<filter::EventList> ends_;
  std::deque<Tracepoint> tracepoints_;
  std::vector<catalog::Description> nameable_;
  std::deque<catalog::NamedType> types_;
  std::deque<TypeFacts> facts_;
  std::vector<IdStart> id_starts_;
  std::vector<Home> homes_;  ///< By type.
  /// By the names of the process and the type, and its letter.
  std::map<std::tuple<std::string, std::string, char>, std::uint16_t> pooled_types_;
  std::multimap<std::pair<std::uint16_t, std::string>, const Tracepoint*> pooled_tracepoints_;
  bool has_one_pool_ = true;
  bool has_scopes_ = false;
  bool has_waits_ = false;
  bool has_kernel_objects_ = false;
  bool has_remote_parents_ = false;
};

/// "b07", or "b07.3" once the slot has been reused; "" for an event without an owner.
[[nodiscard]] std::string owner_id(const Event& event);
/// The owner's description if the trace has one, or else its id.
[[nodiscard]] std::string owner_name(const Event& event);
/// The part of an id after its letter, without padding.
[[nodiscard]] std::string owner_number(const Rules& rules, std::uint32_t handle);

}  // namespace shmtrace::model
