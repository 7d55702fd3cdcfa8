#include "model/spool.hpp"

#include <algorithm>

namespace shmtrace::model {

class Spool::Cursor : public Lane {
 public:
  Cursor(const File& file, const std::vector<Piece>& pieces) : file_(file), pieces_(pieces) {}

  bool read(Words& out) override {
    if (next_ == pieces_.size()) return false;
    const auto [offset, words] = pieces_[next_++];
    out.resize(out.size() + words);
    if (file_.read_at(offset, &out[out.size() - words], words * 8) != words * 8) {
      throw Error(file_.name() + " has shrunk");
    }
    return true;
  }

  void skip(std::size_t reads) override { next_ += std::min(reads, pieces_.size() - next_); }

 private:
  const File& file_;
  const std::vector<Piece>& pieces_;
  std::size_t next_ = 0;
};

Spool::Spool(Problems& problems)
    : Source(problems), file_(File::temporary("a temporary copy of the trace in $TMPDIR")) {}

void Spool::append(std::size_t lane, Record records) {
  if (lane >= lanes_.size()) lanes_.resize(lane + 1);
  if (records.empty()) return;
  file_.write_at(end_, {reinterpret_cast<const char*>(records.data()), records.size_bytes()});
  lanes_[lane].push_back({end_, records.size()});
  end_ += records.size_bytes();
}

std::unique_ptr<Lane> Spool::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(file_, lanes_.at(index));
}

std::unique_ptr<Source> freeze(LiveSource& live) {
  auto spool = std::make_unique<Spool>(live.problems());
  live.refresh(Reach::last);
  Words words;
  // Backwards, so that the log of changes, which comes first, covers every event copied.
  for (std::size_t index = live.lane_count(); index-- > 0;) {
    for (const auto lane = live.open_lane(index); lane->read(words); words.clear()) {
      spool->append(index, words);
    }
  }
  live.refresh_metadata();
  spool->info() = live.info();
  return spool;
}

}  // namespace shmtrace::model
