#include "report/run_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/files.h"
#include "base/quoted_tables.h"
#include "console/python_events.h"
#include "data/tokens/dataset.h"
#include "report/report_page.h"
#include "run_folder/manifest.h"

namespace tightfit {
namespace {

// Without its remedy, which is for a fault that ends a run.
std::string_view cause_of(const std::exception& fault) {
  const std::string_view message = fault.what();
  return message.substr(0, message.find('\n'));
}

}  // namespace

void RunPages::fold_begins(const RunFolder& out, int32_t fold) {
  try {
    const Manifest manifest = Manifest::of_run(out.path());
    manifest.remove_under(out.events(fold));
    const Path file = EventFile::new_path_in(out.events(fold));
    manifest.claim(file);
    events_.emplace(file);
    read_log(out.log(), [&](const JsonFields& line, const std::string& /*text*/) {
      if (line.integer("fold", 0) == fold) events_->add(line);
    });
    events_->flush();
  } catch (const std::exception& fault) {
    give_up_events(fault);
  }
}

void RunPages::logged(const JsonFields& line) {
  if (python_listens()) tell_python("log", line.json());
  if (!events_) return;
  try {
    events_->add(line);
    events_->flush();
  } catch (const std::exception& fault) {
    give_up_events(fault);
  }
}

void RunPages::conclude(const RunFolder& out, const RunFindings& findings) {
  events_.reset();
  try {
    Manifest::of_run(out.path()).claim(out.report());
    // The warnings may quote any of the tables.
    std::vector<Path> tables;
    for (const Dataset* table : findings.job.data.tables())
      std::ranges::copy(table->request.paths(), std::back_inserter(tables));
    const QuotedTables quoted(std::move(tables));
    write_file(out.report(), report_page(out, findings, read_at_));
  } catch (const std::exception& fault) {
    observer_.warning(fmt::format("there is no report: {}\nThe run's other files are not affected.", cause_of(fault)));
  }
}

void RunPages::give_up_events(const std::exception& fault) {
  events_.reset();
  observer_.warning(fmt::format("TensorBoard's events stop here for this fold: {}\nThe same figures are in log.jsonl.",
                                cause_of(fault)));
}

}  // namespace tightfit
