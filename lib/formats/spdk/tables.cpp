#include "formats/spdk/tables.hpp"

#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>

namespace shmtrace::spdk {
namespace {

using catalog::Description;
using catalog::Role;
using catalog::Type;

constexpr std::uint32_t kGroupSize = 64;
constexpr std::size_t kTypeTableBytes = 512;

/// The files hold only numbers. These are the names that SPDK's -e takes.
constexpr std::array<std::string_view, 19> kGroupNames = {
    "",          "iscsi_conn", "scsi", "bdev",      "nvmf_rdma", "nvmf_tcp", "ftl",
    "blobfs",    "nvmf_fc",    "dsa",  "thread",    "nvme_pcie", "iaa",      "nvme_tcp",
    "bdev_nvme", "sock",       "blob", "bdev_raid", "scheduler"};

Type type_of(std::uint8_t code, std::uint32_t size) {
  if (code == 2) return Type::string;
  if (code != 0) return Type::pointer;
  // As SPDK prints them: it does not know whether a 4-byte integer has a sign.
  return size == 8 ? Type::signed_integer : Type::unsigned_integer;
}

class RecordReader {
 public:
  RecordReader(const File& file, const Geometry& geometry)
      : layout_(*geometry.layout),
        owner_types_(read_types(file, geometry.tables.owner_types)),
        object_types_(read_types(file, geometry.tables.object_types)) {}

  Description read(std::string_view record, std::uint32_t id) {
    record_ = record;
    const RecordShape& shape = layout_.record;
    Description description;
    description.id = SHMTRACE_ID_FIRST_USER + id;
    description.name = until_nul(record.substr(0, shape.name_bytes));
    const std::uint32_t group = id / kGroupSize;
    const bool is_named = group < kGroupNames.size() && group != 0;
    description.group =
        is_named ? std::string(kGroupNames[group]) : "group" + std::to_string(group);
    if (description.name.starts_with("IDXD_")) description.group = "idxd";  // Later called dsa.
    description.group_number = std::min(group, catalog::kNoGroupNumber);
    description.index_in_group = id % kGroupSize;
    description.owner_prefix = owner_types_[2 * std::size_t{byte(shape.id + 2)} + 1];
    description.object = object_type(byte(shape.id + 3));
    if (byte(shape.id + 4) != 0) {
      description.role = Role::begins;
    } else if (!description.object.name.empty()) {
      description.role = is_end(description.name) ? Role::ends : Role::step;
    }
    if (shape.sole_label != 0) {
      read_sole_argument(description);
    } else {
      read_arguments(description);
    }
    return description;
  }

 private:
  static std::string read_types(const File& file, std::uint64_t offset) {
    std::string table = offset != 0 ? file.read_string(offset, kTypeTableBytes) : "";
    table.resize(kTypeTableBytes);
    return table;
  }

  [[nodiscard]] std::uint8_t byte(std::size_t offset) const {
    return static_cast<std::uint8_t>(record_[offset]);
  }

  [[nodiscard]] catalog::NamedType object_type(std::uint8_t number) const {
    if (number == 0) return {};
    return {std::to_string(number), object_types_[2 * std::size_t{number} + 1]};
  }

  void read_sole_argument(Description& description) const {
    const std::string label = until_nul(record_.substr(layout_.record.sole_label, 8));
    if (label.empty()) return;
    const std::uint8_t code = byte(layout_.record.sole_type);
    const std::string name = label.substr(0, label.find_last_not_of(": ") + 1);
    description.arguments.push_back({name.empty() ? "arg" : name,
                                     type_of(layout_.letter == 'A' && code != 0 ? 1 : code, 8), 8});
  }

  void read_arguments(Description& description) const {
    constexpr std::size_t kMaxRelations = 16;
    const RecordShape& shape = layout_.record;
    for (std::size_t i = 0; i < std::min<std::size_t>(byte(29), shape.max_arguments); ++i) {
      const std::size_t at = 30 + 16 * i;
      description.arguments.push_back({until_nul(record_.substr(at, 14)),
                                       type_of(byte(at + 14), byte(at + 15)), byte(at + 15)});
    }
    for (std::size_t i = 0; shape.relations != 0 && i < kMaxRelations; ++i) {
      const std::size_t at = shape.relations + 2 * i;
      if (byte(at) == 0) break;
      if (byte(at + 1) < description.arguments.size()) {
        description.relations.push_back({byte(at + 1), object_type(byte(at))});
      }
    }
  }

  const Layout& layout_;
  std::string owner_types_;
  std::string object_types_;
  std::string_view record_;
};

/// Visits the records from `first` to before `end`, but not those in holes of the file, which are
/// zeros. The tables take megabytes, and little else than holes once a file has been unpacked.
void for_each_record(const File& file, std::uint64_t table, std::uint64_t bytes,
                     std::uint64_t first, std::uint64_t end,
                     const std::function<void(std::uint32_t, std::string_view)>& visit) {
  constexpr std::uint64_t kPieceBytes = 8 << 10;
  for (std::uint64_t id = first; id < end;) {
    const off_t data = lseek(file.fd(), static_cast<off_t>(table + id * bytes), SEEK_DATA);
    if (data < 0 && errno == ENXIO) return;
    if (data >= 0) id = std::clamp<std::uint64_t>((data - table) / bytes, id, end);
    const std::string piece =
        file.read_string(table + id * bytes, std::min(end - id, kPieceBytes / bytes + 1) * bytes);
    if (piece.size() < bytes) return;
    for (std::size_t at = 0; at + bytes <= piece.size(); at += bytes)
      visit(static_cast<std::uint32_t>(id++), std::string_view(piece).substr(at, bytes));
  }
}

}  // namespace

std::vector<Description> read_tracepoints(const File& file, const Geometry& geometry) {
  const RecordShape& shape = geometry.layout->record;
  RecordReader reader(file, geometry);
  std::vector<Description> tracepoints;
  const auto add = [&](std::uint32_t id, std::string_view record) {
    if (record[shape.id] != 0 || record[shape.id + 1] != 0)
      tracepoints.push_back(reader.read(record, id));
  };
  for_each_record(file, geometry.tables.tracepoints, shape.bytes, 0,
                  geometry.tables.tracepoint_count, add);
  add_missing_types(tracepoints);
  return tracepoints;
}

bool is_end(std::string_view name) {
  if (name == "SCSI_TASK_DONE") return false;
  return (name.ends_with("_DONE") || name.ends_with("_COMPLETE") || name.ends_with("_COMPLETED")) &&
         name.find("_TO_") == std::string_view::npos;
}

void add_missing_types(std::vector<Description>& tracepoints) {
  // The longer names are those of early releases.
  constexpr std::array<std::string_view, 6> kEnds = {
      "FC_SUCCESS", "FC_FAILED", "FC_ABRT", "FC_REQ_SUCCESS", "FC_REQ_FAILED", "FC_REQ_ABORTED"};
  const auto is_of_fc = [](const Description& each) { return each.name.starts_with("FC_"); };
  const auto begin = std::ranges::find_if(tracepoints, [&](const Description& each) {
    return is_of_fc(each) && each.role == Role::begins && !each.object.name.empty();
  });
  if (begin == tracepoints.end()) return;
  for (Description& each : tracepoints) {
    if (!is_of_fc(each) || each.role == Role::begins) continue;
    if (each.object.name.empty()) each.object = begin->object;
    each.role = std::ranges::count(kEnds, each.name) != 0 ? Role::ends : Role::step;
  }
}

std::vector<model::Owner> read_owners(const File& file, const Geometry& geometry,
                                      std::uint32_t first, std::uint32_t count) {
  std::vector<model::Owner> owners;
  const auto add = [&](std::uint32_t id, std::string_view record) {
    std::uint64_t registered = 0;
    std::memcpy(&registered, record.data(), sizeof registered);
    // Ids are reused, so an event at or before the registration is an earlier owner's.
    if (registered != 0 && id != 0)
      owners.push_back({id, registered + 1, UINT64_MAX, until_nul(record.substr(9))});
  };
  for_each_record(file, geometry.owners_at, geometry.owner_bytes, first,
                  std::min<std::uint64_t>(std::uint64_t{first} + count, geometry.owner_count), add);
  return owners;
}

}  // namespace shmtrace::spdk
