#include "model/metadata.hpp"

namespace shmtrace::model {
namespace {

using catalog::EntryKind;

/// An optional number is stored as itself + 1, and as 0 when absent.
template <class T>
std::uint64_t plus_one(const std::optional<T>& value) {
  return value ? static_cast<std::uint64_t>(*value) + 1 : 0;
}
template <class T>
std::optional<T> minus_one(std::uint64_t stored) {
  return stored != 0 ? std::optional(static_cast<T>(stored - 1)) : std::nullopt;
}

ByteWriter encode_process(const Process& process) {
  ByteWriter out;
  out.number(static_cast<std::uint64_t>(process.dialect)).text(process.name).text(process.host);
  out.number(process.pid).number(plus_one(process.shm_id)).number(plus_one(process.clock));
  out.number(process.tsc_rate).number(plus_one(process.origin)).text(process.layout);
  return out;
}

Process decode_process(ByteReader& in) {
  Process process;
  process.dialect = static_cast<Dialect>(in.number(static_cast<std::uint64_t>(Dialect::spdk)));
  process.name = in.text();
  process.host = in.text();
  process.pid = in.number32();
  process.shm_id = minus_one<std::uint32_t>(in.number());
  process.clock = minus_one<abi::Clock>(in.number());
  process.tsc_rate = in.number(kMaxRate);
  if (process.tsc_rate == 0) throw Error("the clock rate is 0");
  process.origin = minus_one<std::uint64_t>(in.number());
  process.layout = in.text();
  return process;
}

}  // namespace

std::string MetadataEncoder::encode_new(const TraceInfo& info) {
  std::string entries;
  const auto add = [&](EntryKind kind, const ByteWriter& fields) {
    entries += make_entry(kind, fields);
  };
  if (process_ != info.process)
    add(EntryKind::process, encode_process(process_.emplace(info.process)));
  if (state_ != info.state) {
    state_ = info.state;
    add(EntryKind::state, ByteWriter().number(static_cast<std::uint64_t>(state_)));
  }
  for (; clock_pairs_ < info.clock_pairs.size(); ++clock_pairs_) {
    const auto& [tsc, monotonic_ns, wall_ns] = info.clock_pairs[clock_pairs_];
    add(EntryKind::clock_pair, ByteWriter().number(tsc).number(monotonic_ns).number(wall_ns));
  }
  for (; tracepoints_ < info.tracepoints.size(); ++tracepoints_) {
    ByteWriter fields;
    encode(fields, info.tracepoints[tracepoints_]);
    add(EntryKind::tracepoint, fields);
  }
  if (std::exchange(owner_types_, info.owner_types.size()) != info.owner_types.size()) {
    for (const auto& [number, type] : info.owner_types) {
      ByteWriter fields;
      encode(fields.number(number), type);
      add(EntryKind::owner_type, fields);
    }
  }
  for (; notes_ < info.notes.size(); ++notes_) {
    add(EntryKind::note, ByteWriter().text(info.notes[notes_]));
  }
  if (const std::uint64_t seen = std::exchange(attachments_version_, info.attachments_version);
      seen != info.attachments_version) {
    for (const auto& [key, attachment] : info.attachments) {
      if (attachment.version > seen)
        add(EntryKind::attachment, ByteWriter().text(key).text(attachment.bytes));
    }
  }
  return entries;
}

void MetadataEncoder::skip_old_clock_pairs(const TraceInfo& info) {
  constexpr std::size_t kKept = 4;
  clock_pairs_ = std::max(info.clock_pairs.size(), kKept) - kKept;
}

std::string encode_owner(const Owner& owner) {
  ByteWriter fields;
  // `until` + 1, so that "for ever" takes one byte.
  fields.number(owner.handle).number(owner.since).number(owner.until + 1).text(owner.description);
  return make_entry(EntryKind::owner, fields);
}

std::string encode_sizes(const std::map<std::uint32_t, std::uint64_t>& sizes) {
  ByteWriter fields;
  fields.number(sizes.size());
  for (const auto& [lcore, size] : sizes) fields.number(lcore).number(size);
  return make_entry(EntryKind::sizes, fields);
}

void MetadataDecoder::operator()(EntryKind kind, ByteReader& in) {
  switch (kind) {
    case EntryKind::process:
      info_.process = decode_process(in);
      break;
    case EntryKind::state:
      info_.state = static_cast<RunState>(in.number(static_cast<std::uint64_t>(RunState::dead)));
      break;
    case EntryKind::clock_pair:
      if (const abi::ClockPair pair{in.number(), in.number(), in.number()};
          paired_ticks_.insert(pair.tsc).second) {
        info_.clock_pairs.push_back(pair);
      }
      break;
    case EntryKind::tracepoint:
      if (auto description = catalog::decode_description(in); !has_tracepoint_[description.id]) {
        has_tracepoint_.set(description.id);
        info_.tracepoints.push_back(std::move(description));
      }
      break;
    case EntryKind::owner_type: {
      const auto number = static_cast<std::uint32_t>(in.number(abi::kOwnerTypes - 1));
      info_.owner_types[number] = catalog::decode_type(in);
      break;
    }
    case EntryKind::owner:
      info_.owners.add({in.number32(), in.number(), in.number() - 1, std::string(in.text())});
      break;
    case EntryKind::note:
      info_.add_note(in.text());
      break;
    case EntryKind::attachment: {
      const std::string_view key = in.text();
      info_.attach(key, in.text());
      break;
    }
    case EntryKind::sizes:
      info_.sizes.emplace();
      for (std::uint64_t left = in.number(); left > 0; --left) {
        const std::uint32_t lcore = in.number32();
        (*info_.sizes)[lcore] = in.number();
      }
      break;
    default:
      break;
  }
}

}  // namespace shmtrace::model
