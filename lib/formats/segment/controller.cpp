#include "formats/segment/controller.hpp"

#include "formats/segment/mappable.hpp"
#include "formats/segment/segment_file.hpp"

namespace shmtrace::segment {
namespace {

File open_for_control(const std::string& path) {
  const File readable = File::open(path);
  if (!is_segment(readable)) {
    throw Error(path + " is not a live shmtrace segment, so there is no process to steer");
  }
  const abi::Header header = read_header(readable);
  if (!is_live(readable)) {
    throw Error(path + " cannot be steered: process " + std::to_string(header.identity.pid) +
                " is not writing to it; it has ended, or this is a copy");
  }
  if (readable.size() < sizeof(abi::Head)) throw Error(path + " has been truncated");
  try {
    return File::open(path, O_RDWR);
  } catch (const Error& error) {
    throw Error(std::string(error.what()) +
                "; steering needs write access, so run as the file's owner or start the "
                "application with mode 0660");
  }
}

}  // namespace

struct Controller::Mapping {
  ipc::mapped_region region;
};

Controller::Controller(const std::string& path) : file_(open_for_control(path)) {
  control::lock_control(file_);
  try {
    mapping_ = std::make_unique<Mapping>(
        Mapping{ipc::mapped_region(Mappable{file_.fd()}, ipc::read_write, 0, sizeof(abi::Head))});
  } catch (const ipc::interprocess_exception& error) {
    throw Error("cannot map " + path + ": " + error.what());
  }
  panel_ = std::make_unique<control::Panel>(head(), [this] { return read_tracepoints(file_); });
}

Controller::~Controller() = default;

abi::Head& Controller::head() noexcept {
  return *static_cast<abi::Head*>(mapping_->region.get_address());
}

}  // namespace shmtrace::segment
