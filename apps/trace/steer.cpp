// The commands that change a running process's switches. Each is a call to the Panel.
#include "base/strings.hpp"
#include "shared/filter/event_list.hpp"
#include "trace/steering.hpp"

namespace shmtrace::app {
namespace {

void report_skipped(const std::vector<std::string>& names) {
  if (!names.empty()) say("left alone, for lack of a field: " + join(names, ", "));
}

template <bool kEnables>
class Switch : public Steering {
  void declare_own(Flags& flags) override {
    flags.positional("LIST", list_, "An event list, such as bdev,RDMA_REQ_*").required();
    flags.toggle("--future", is_future_, "Accept names that no loaded code has registered yet");
  }
  void steer(segment::Controller& controller) override {
    const auto names = is_future_ ? control::Names::may_come_later : control::Names::must_exist;
    try {
      kEnables ? controller.panel().enable(list_, names) : controller.panel().disable(list_, names);
    } catch (const filter::UnknownName& error) {
      throw UsageError(std::string(error.what()) +
                       " (for a plugin that has not loaded yet, add --future)");
    }
  }
  std::string list_;
  bool is_future_ = false;
};

template <bool kIsOn>
class Writing : public Steering {
  void steer(segment::Controller& controller) override { controller.panel().set_writing(kIsOn); }
};

class Cpumask : public Steering {
  void declare_own(Flags& flags) override {
    flags
        .positional("MASK", mask_,
                    "The lcores that write: a hexadecimal mask, a list like [0,2-3], or all")
        .required();
  }
  void steer(segment::Controller& controller) override { controller.panel().set_cpumask(mask_); }
  std::string mask_;
};

class Filter : public Steering {
  void declare_own(Flags& flags) override {
    flags.positional("LIST", list_, "An event list").required();
    flags.positional("EXPRESSION", expression_,
                     "Without one, or with 0, all events are written again");
  }
  void steer(segment::Controller& controller) override {
    report_skipped(controller.panel().set_filter(list_, expression_));
  }
  std::string list_;
  std::string expression_;
};

class Trigger : public Steering {
  void declare_own(Flags& flags) override {
    flags.positional("LIST", list_, "An event list").required();
    flags
        .positional("TRIGGER", trigger_,
                    "traceoff or traceon, then [:COUNT] [if EXPRESSION]; a leading ! removes it")
        .required();
  }
  void steer(segment::Controller& controller) override {
    report_skipped(controller.panel().set_trigger(list_, trigger_));
  }
  std::string list_;
  std::string trigger_;
};

class Mark : public Steering {
  void declare_own(Flags& flags) override { flags.rest("TEXT", words_, "The note").required(); }
  void steer(segment::Controller& controller) override {
    controller.panel().mark(join(words_, " "));
  }
  std::vector<std::string> words_;
};

class Clear : public Steering {
  void steer(segment::Controller& controller) override { controller.panel().clear(); }
};

const std::array<Registration, 9> kCommands = {
    Registration({"enable", Section::steer, "Switch tracepoints on",
                  "shmtrace enable -s nvmf_tgt bdev,RDMA_REQ_*", make<Switch<true>>}),
    Registration({"disable", Section::steer, "Switch tracepoints off",
                  "shmtrace disable -s nvmf_tgt all", make<Switch<false>>}),
    Registration({"on", Section::steer, "Resume all writing", "shmtrace on -s nvmf_tgt",
                  make<Writing<true>>}),
    Registration({"off", Section::steer, "Stop all writing, and so freeze the rings",
                  "shmtrace off -s nvmf_tgt", make<Writing<false>>}),
    Registration({"cpumask", Section::steer, "Let only some lcores write",
                  "shmtrace cpumask -s nvmf_tgt 0x5", make<Cpumask>}),
    Registration({"filter", Section::steer, "Write only the events that match",
                  "shmtrace filter -s nvmf_tgt bdev 'owner ~ \"Nvme7*\"'", make<Filter>}),
    Registration({"trigger", Section::steer, "Stop or resume writing when an event occurs",
                  "shmtrace trigger -s nvmf_tgt BDEV_IO_DONE 'traceoff:1 if status < 0'",
                  make<Trigger>}),
    Registration({"mark", Section::steer, "Add a note to the trace",
                  "shmtrace mark -s nvmf_tgt 'pulled the cable'", make<Mark>}),
    Registration({"clear", Section::steer, "Hide all earlier events", "shmtrace clear -s nvmf_tgt",
                  make<Clear>}),
};

}  // namespace
}  // namespace shmtrace::app
