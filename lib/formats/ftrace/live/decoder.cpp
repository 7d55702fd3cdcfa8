#include "formats/ftrace/live/decoder.hpp"

extern "C" {
#include <event-parse.h>
}

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {

Decoder::Decoder(const std::string& tracefs, std::string proc)
    : parser_(tep_alloc(), tep_free),
      tracefs_(tracefs),
      proc_(std::move(proc)),
      task_names_(tracefs, proc_) {
  if (!parser_) throw std::bad_alloc();
  tep_set_long_size(parser_.get(), sizeof(long));
}

Decoder::~Decoder() = default;

void Decoder::add_event(const std::string& system, const std::string& format) {
  const std::string text = format + "\n";
  tep_event* event = nullptr;
  // It fails on many a print format, and still gives the fields.
  tep_parse_format(parser_.get(), &event, text.c_str(), text.size(), system.c_str());
  std::optional<ftrace::EventLayout> layout;
  if (event != nullptr) layout = ftrace::EventLayout::of(*event, false);
  if (!layout) {
    throw Error("libtraceevent cannot read the format of the " + system + " event " +
                in_quotes(text.substr(0, text.find('\n'))) + "; leave it out of " +
                spelled(Setting::kernel));
  }
  descriptions_.push_back(layout->describe(static_cast<std::uint32_t>(layouts_.size())));
  index_[static_cast<std::uint64_t>(event->id)] = layouts_.size();
  layouts_.push_back(std::move(*layout));
}

bool Decoder::load_symbols() {
  using Form = ftrace::EventLayout::Field::Form;
  const auto any_has = [&](Form form) {
    return std::ranges::any_of(layouts_, [&](const auto& each) { return each.has_form(form); });
  };
  if (any_has(Form::printed))
    tep_parse_printk_formats(parser_.get(), read_text(tracefs_ + "/printk_formats").c_str());
  if (!any_has(Form::function)) return true;
  bool has_any = false;
  const std::string symbols = read_text(proc_ + "/kallsyms");
  // "ffffffff81000000 T name", then a tab and its module if it has one.
  for (const std::string_view line : split(symbols, '\n')) {
    const std::size_t blank = line.find(' ');
    if (blank == std::string_view::npos || line.size() < blank + 4) continue;
    const std::uint64_t address = parse_unsigned(line.substr(0, blank), 16).value_or(0);
    if (address == 0 || std::string_view("tTwW").find(line[blank + 1]) == std::string_view::npos) {
      continue;
    }
    std::string name(line.substr(blank + 3, line.find('\t') - (blank + 3)));
    has_any |= tep_register_function(parser_.get(), name.data(), address, nullptr) == 0;
  }
  // The first search sorts them, which is better done before the recording starts.
  if (has_any) tep_find_function(parser_.get(), 0);
  return has_any;
}

void Decoder::decode(std::string_view event, std::uint64_t tsc, model::Words& out) {
  std::uint16_t type = 0;
  event.copy(reinterpret_cast<char*>(&type), sizeof type);
  const auto found = index_.find(type);
  if (found == index_.end()) return;
  const ftrace::EventLayout& layout = layouts_[found->second];
  layout.for_each_named_task(
      event, [&](std::uint32_t task, std::string_view name) { task_names_.learn(task, name); });
  const std::uint32_t task = layout.task_in(event);
  model::RecordWriter record(out, descriptions_[found->second].id, tsc, task);
  record.text(task_names_.of(task));
  layout.append_fields(event, record);
}

}  // namespace shmtrace::tracefs
