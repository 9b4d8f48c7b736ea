// Recognises a run's files by their names, for when no manifest lists them.
#pragma once

#include <vector>

#include "run_folder/run_folder.h"

namespace tightfit {

// Whether the folder has a run's manifest or record.
bool holds_records(const RunFolder& run);

// Whether an export may write a file of this name into its folder, which is model/ or adapter/.
bool is_export_file(const Path& file);
// Lists the files in `part` for which `is_export_file` holds.
std::vector<Path> export_files_in(const Path& part);
// An export cannot be loaded without this file, so it is removed first and written last.
bool marks_an_export(const Path& file);
// Whether this is the hidden folder in which an export is put together.
bool is_scratch_folder(const Path& folder);
// Lists the files in the folder that are named as checkpoints or as best weights.
std::vector<Path> checkpoint_files_in(const Path& folder);

// Infers what a run without a manifest has written, from its config and records. A folder with no run gives nothing.
std::vector<Path> infer_run_files(const RunFolder& run);
std::vector<Path> infer_checkpoint_files(const Path& folder);

}  // namespace tightfit
