// What applications have compiled in, and what segments hold. A failure here means a break: add to
// the end of a structure or start a new version instead, and then pin that too.
#include <shmtrace/abi/segment.hpp>
#include <shmtrace/shmtrace.hpp>

#include <cstddef>

#include "support/sandbox.hpp"

namespace shmtrace::abi {
namespace {

struct Field {
  const char* name;
  std::size_t offset;
  std::size_t pinned;
};

void expect_layout(const char* type, std::size_t size, std::size_t pinned,
                   std::initializer_list<Field> fields) {
  EXPECT_EQ(size, pinned) << type;
  for (const Field& field : fields) EXPECT_EQ(field.offset, field.pinned) << type << field.name;
}

#define AT(field, offset) \
  { "::" #field, offsetof(Type, field), offset }
#define PIN(type, size, ...)                                 \
  [] {                                                       \
    using Type = type;                                       \
    expect_layout(#type, sizeof(Type), size, {__VA_ARGS__}); \
  }()

TEST(Abi, StructuresOfTheInterfaceKeepTheirLayout) {
  PIN(shmtrace_options, 72, AT(enable, 8), AT(shm_id, 16), AT(ring_size, 24), AT(max_threads, 32),
      AT(max_owners, 36), AT(mode, 40), AT(group, 48), AT(stall_threshold_ns, 56),
      AT(keep_dead, 64));
  PIN(shmtrace_group, 16, AT(number, 8));
  PIN(shmtrace_object_type, 16, AT(prefix, 8));
  PIN(shmtrace_owner_type, 16, AT(prefix, 8));
  PIN(shmtrace_enumerator, 16, AT(name, 8));
  PIN(shmtrace_arg_description, 48, AT(type, 8), AT(size, 12), AT(enumerators, 16),
      AT(enumerator_count, 24), AT(parents, 32), AT(parent_count, 40));
  PIN(shmtrace_description, 48, AT(name, 8), AT(role, 16), AT(object_type, 24), AT(args, 32),
      AT(arg_count, 40));
  PIN(shmtrace_tracepoint, 24, AT(switch_distance, 8), AT(id, 16));
  PIN(shmtrace_site, 104, AT(load, 48), AT(group, 56), AT(text, 64), AT(parent, 72), AT(file, 80),
      AT(line, 88), AT(types, 92), AT(count, 96), AT(form, 98), AT(is_loaded, 100));
  PIN(shmtrace_value, 16, AT(text, 8));
  PIN(shmtrace_event, 160, AT(tsc, 8), AT(object, 16), AT(size, 24), AT(args, 32));
  PIN(shmtrace_thread, 64, AT(block, 8), AT(last_heartbeat, 16), AT(stall_ticks, 24),
      AT(opaque, 32));
}

TEST(Abi, StructuresOfASegmentKeepTheirLayout) {
  PIN(ThreadIdentity, 24, AT(lcore, 4), AT(cpu, 6), AT(name, 8));
  PIN(BlockHeader, 64, AT(position, 8), AT(events_before, 16), AT(thread_base, 24),
      AT(dropped_before, 32), AT(generation, 36), AT(thread, 40));
  PIN(Block, 4096, AT(payload, 64));
  PIN(RingSlot, 64, AT(events_before, 8), AT(dropped, 16), AT(blocks, 24), AT(offset, 32));
  PIN(Instruction, 16, AT(field, 8), AT(type, 9), AT(comparison, 10), AT(if_true, 11),
      AT(if_false, 12));
  PIN(Program, 1040, AT(length, 8), AT(code, 16), AT(text, 528));
  PIN(Trigger, 8, AT(condition, 2), AT(remaining, 4));
  PIN(TracepointSettings, 24, AT(filter, 4), AT(triggers, 8));
  PIN(Rule, 256, AT(item, 1));
  PIN(FunctionFilter, 3088, AT(max_depth, 8), AT(root, 16), AT(only, 1040), AT(skip, 2064));
  PIN(FunctionSettings, 3104, AT(epoch, 8), AT(stack_epoch, 12), AT(filter, 16));
  PIN(Settings, 267832, AT(is_off, 4), AT(doubtful_types, 8), AT(rules_version, 16),
      AT(rule_count, 20), AT(muted_lcores, 24), AT(rules, 536), AT(tracepoints, 33304),
      AT(programs, 131608), AT(functions, 264728));
  PIN(Scope, 40, AT(lcores, 8));
  PIN(LogEntry, 512, AT(number, 8), AT(tsc, 16), AT(scope, 24), AT(doubtful_types, 64),
      AT(text, 72));
  PIN(Log, 131136, AT(entries, 8));
  PIN(Control, 530112, AT(settings, 8), AT(changes, 267840), AT(marks, 398976));
  PIN(ClockPair, 24, AT(monotonic_ns, 8), AT(wall_ns, 16));
  PIN(Identity, 296, AT(tsc_rate, 8), AT(start, 16), AT(clock, 40), AT(pid, 44), AT(shm_id, 48),
      AT(max_threads, 52), AT(max_owners, 56), AT(stall_ticks, 64), AT(launch_token, 72),
      AT(device, 80), AT(inode, 88), AT(name, 96), AT(host, 224));
  PIN(Progress, 80, AT(rings, 4), AT(ringless, 8), AT(owners, 12), AT(owner_changes, 16),
      AT(catalog_bytes, 24), AT(predecessors, 32), AT(exit, 40), AT(modules, 64), AT(stacks, 68),
      AT(threads_not_shown, 72));
  PIN(Header, 448, AT(major, 8), AT(minor, 10), AT(identity, 16), AT(progress, 320));
  PIN(Ringless, 128, AT(first_tsc, 8), AT(last_tsc, 16), AT(wanted_bytes, 24), AT(free_bytes, 32),
      AT(error, 40), AT(thread, 48));
  PIN(OwnerEntry, 280, AT(since, 8), AT(handle, 16), AT(length, 20), AT(description, 24));
  PIN(Module, 512, AT(code_checksum, 8), AT(build_id_bytes, 16), AT(build_id, 24), AT(path, 56));
  PIN(StackFrame, 24, AT(bytes, 8), AT(frames, 16));
  PIN(StackSnapshot, 12320, AT(tsc, 8), AT(stack_bytes, 16), AT(epoch, 24), AT(count, 28),
      AT(frames, 32));
  PIN(StackArea, 24664, AT(snapshots, 24));
  PIN(Head, 1441792, AT(switches, 65536), AT(control, 131072), AT(used_lcores, 661184),
      AT(ringless, 661696), AT(catalog, 669888), AT(modules, 1194176), AT(stacks, 1390784));
}

// Applications compute this one inline, and readers check it.
TEST(Abi, ChecksumsKeepTheirValues) {
  EXPECT_EQ(shmtrace_next_commit(0x123456789a020005, 6, 0xfedcba9876543210), 0xee6ec55e9c03000bU);
  EXPECT_EQ(checksum("twelve bytes", 12), 0x1809da6d127e49a9U);
}

TEST(Abi, LibrariesExportExactlyThePinnedSymbols) {
  const test::Result exported =
      test::shell("cd " + test::build_path("lib") +
                  "; nm -D --defined-only libshmtrace.so libshmtrace-functions.so | awk '$2 ~ "
                  "/[BDRT]/ { print $3 }'");
  EXPECT_THAT(exported.lines(),
              testing::UnorderedElementsAreArray(
                  test::run({"cat", test::source_path("test/end_to_end/compatibility/symbols.txt")})
                      .lines()));
}

}  // namespace
}  // namespace shmtrace::abi
