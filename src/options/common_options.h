// Declares the options, and the groups of them, that training and prediction both have.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tightfit/option_table.h"
#include "tightfit/options.h"

namespace tightfit::declare {

inline constexpr const char* kDeviceHelp =
    "where to compute: auto, cpu, tpu, cuda[:N] or xla-cpu[:N], where N is how many devices";

Option text_template(Columns& columns);
Option task(std::string& field, std::string help);
Option base_model(std::string& field);
Option revision(std::string& field);
Option id(Columns& columns);
Option keep_columns(Columns& columns);
Option by(Columns& columns);
Option missing_label(Columns& columns);
Option overwrite_file(bool& field);
Option sample_submission(std::string& field, const std::string& written);
Option submit(std::string& field);
Option no_header(Columns& columns);
Option escape_formulas(bool& field);
Option threads(std::optional<int64_t>& field);
Option quiet(bool& field);
Option label_words(std::vector<std::string>& field);
Option quantize(std::string& field);

// `table` is the flag that names the .npy file of token ids, and `start` is what their own flags start with.
Option labels(const std::string& start, Arrays& arrays, const std::string& table);
Option mask(const std::string& start, Arrays& arrays, const std::string& table);

OptionGroup reading_group(Reading& options);
OptionGroup tokenizing_group(Tokenizing& options, const std::string& default_length, const std::string& default_part);
OptionGroup resources_group(Resources& options, const std::string& device_help);

}  // namespace tightfit::declare
